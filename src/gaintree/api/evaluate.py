"""Score a model on rows that it was not trained on, or compare the algorithms."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

from gaintree.api.tables import score, training_table
from gaintree.api.train import load
from gaintree.errors import GaintreeError
from gaintree.evaluation import holdout as testing
from gaintree.evaluation.comparison import Comparison, compare_learners
from gaintree.evaluation.cross_validation import to_score
from gaintree.evaluation.folds import FOLDS, SEED
from gaintree.evaluation.result import Evaluation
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
    **options: Any,
) -> Evaluation:
    """Cross-validate the tree that `train` would grow: by default 5 folds, with seed 0.

    With `test` (a table, or a pair of a table and its labels), train on `data` and score on that.
    With `model` (a tree, simplified rules or the path of either), score it on `data`.
    `simplify` scores the tree's simplified rules. `scheduler` and `workers` are as in `train`.
    """
    settings = Options.from_keywords(options)
    folding = _given({"folds": folds, "seed": seed})
    if model is not None:
        training = {k: v for k, v in options.items() if k not in testing.OPTIONS_FOR_A_MODEL}
        training |= {"test": test, "simplify": simplify or None}
        _refuse(folding | _given(training), "`model`, which is already trained")
        result = score(_opened(model).fitted, data, target, settings, scheduler, workers)
    elif target is None:
        raise GaintreeError("Give `target` to cross-validate, or `model` to score a saved model.")
    elif test is not None:
        _refuse(folding, "`test`, which takes the place of the folds")
        with training_table(data, target, settings, None, scheduler, workers) as table:
            fitted = to_score(table.fit(), table.dataset, settings, simplify)
        rows, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        result = score(fitted, rows, labels, settings)
        result = replace(result, method="test", notes=(*table.notes, *result.notes))
    else:
        with training_table(data, target, settings, None, scheduler, workers) as table:
            result = table.cross_validate(simplify=simplify, **folding)
    tell(result.notes)
    return result


def compare(
    data: Any, target: Any, *, folds: int = FOLDS, seed: int = SEED, **options: Any
) -> Comparison:
    """Cross-validate the five algorithms, naive Bayes and the majority class on the same folds.

    Each algorithm takes those of the options that apply to it.
    """
    settings = Options.from_keywords(options)
    _refuse(_given({"algorithm": options.get("algorithm")}), "compare, which runs them all")
    result = compare_learners(prepare(data, target, settings), settings, folds, seed)
    tell(result.notes)
    return result


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(given: Mapping[str, Any], where: str) -> None:
    if given:
        raise GaintreeError(f"`{next(iter(given))}` does not apply with {where}. Leave it out.")


def _opened(model: Any) -> Predictor:
    if isinstance(model, str | PathLike):
        return load(model)
    model = held_model(model)
    if not isinstance(model, Predictor):
        raise GaintreeError(
            "`model` must be a trained model, its simplified rules or the path of a saved one, "
            f"not {type(model).__name__}."
        )
    return model
