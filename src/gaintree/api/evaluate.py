"""Score a model on rows that it was not trained on, or compare the algorithms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from gaintree.api.tables import score, training_table
from gaintree.api.train import load
from gaintree.errors import GaintreeError
from gaintree.evaluation import holdout as testing
from gaintree.evaluation.comparison import Comparison, compare_learners
from gaintree.evaluation.cross_validation import to_score
from gaintree.evaluation.folds import SEED
from gaintree.evaluation.metrics import with_columns_behind
from gaintree.evaluation.result import Evaluation
from gaintree.keywords import CompareKeywords, TrainKeywords
from gaintree.model import Predictor, held_model
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.schema.builder import prepare


def evaluate(
    data: Any,
    target: Any = None,
    *,
    folds: int | None = None,
    seed: int | None = None,
    test: Any = None,
    model: Any = None,
    simplify: bool = False,
    scheduler: str | None = None,
    workers: int | None = None,
    **options: Unpack[TrainKeywords],
) -> Evaluation:
    """Score the tree that `train` would grow, or a trained model, on rows that it has not seen.

    Parameters
    ----------
    data, target, scheduler, workers, **options
        As in `train`. `group` keeps a group in one fold, and `time` always tests on later rows.
    folds, seed : int, optional
        The folds of cross-validation (default 5), and how rows are shuffled (default 0).
    test : table or (table, labels), optional
        Train on `data` and score on this, in place of folds.
    model : Model, Rules, estimator or path, optional
        Score this on `data`, and train nothing.
    simplify : bool
        Score the tree's simplified rules.

    Examples
    --------
    >>> import gaintree
    >>> result = gaintree.evaluate("examples/churn.csv", "churn", folds=3)
    >>> result.rows, result.auc > 0.85
    (5000.0, True)
    """
    settings = Options.from_keywords(options)
    folding = _given({"folds": folds, "seed": seed})
    if model is not None:
        training = {k: v for k, v in options.items() if k not in testing.OPTIONS_FOR_A_MODEL}
        training |= {"test": test, "simplify": simplify or None}
        _refuse(folding | _given(training), "`model`, which is already trained")
        result = score(opened(model).fitted, data, target, settings, scheduler, workers)
    elif target is None:
        raise GaintreeError("Give `target` to cross-validate, or `model` to score a saved model.")
    elif test is not None:
        _refuse(folding, "`test`, which takes the place of the folds")
        with training_table(data, target, settings, None, scheduler, workers) as table:
            tree = table.fit()
            fitted = to_score(tree, table.dataset, settings, simplify)
        rows, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        result = score(fitted, rows, labels, settings)
        result = replace(result, method="test", notes=(*table.notes, *result.notes))
        result = with_columns_behind(result, tree)
    else:
        with training_table(data, target, settings, None, scheduler, workers) as table:
            result = table.cross_validate(simplify=simplify, **folding)
    tell(result.notes)
    return result


def compare(
    data: Any,
    target: Any,
    *,
    algorithms: Sequence[str] | None = None,
    per_class: bool = False,
    folds: int | None = None,
    seed: int = SEED,
    **options: Unpack[CompareKeywords],
) -> Comparison:
    """Score several algorithms on the same folds.

    Parameters
    ----------
    data, target, **options
        As in `train`. Each algorithm takes those of the options that apply to it.
    algorithms : list of str, optional
        Run only these. By default: all that suit the target, and simple baselines.
    per_class : bool
        Also show the rows predicted, the correct ones and the precision of each class.
    folds, seed : int, optional
        As in `evaluate`. From 100,000 rows the default is one hold-out of a fifth, within a
        sample of at most 250,000 rows.

    Examples
    --------
    >>> import gaintree
    >>> result = gaintree.compare("examples/churn.csv", "churn", algorithms=["id3", "c45"])
    >>> result.to_frame()["learner"].to_list()
    ['id3', 'c45']
    """
    settings = Options.from_keywords(options)
    if "algorithm" in options:
        raise GaintreeError("`algorithm` does not apply to compare. Name some with `algorithms`.")
    dataset = prepare(data, target, settings, pool=False)
    result = compare_learners(dataset, settings, folds, seed, algorithms, per_class)
    tell(result.notes)
    return result


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(given: Mapping[str, Any], where: str) -> None:
    if given:
        raise GaintreeError(f"`{next(iter(given))}` does not apply with {where}. Leave it out.")


def opened(model: Any) -> Predictor:
    """A model given as itself, as an estimator or by its path."""
    if isinstance(model, str | PathLike):
        return load(model)
    model = held_model(model)
    if not isinstance(model, Predictor):
        raise GaintreeError(
            "`model` must be a trained model, its simplified rules or the path of a saved one, "
            f"not {type(model).__name__}."
        )
    return model
