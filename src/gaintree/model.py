"""Trained models as users hold them: a tree, or a list of rules."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

from gaintree.atomic import PathName
from gaintree.errors import GaintreeError, GaintreeNote
from gaintree.explain.ranking import with_positive
from gaintree.explain.rules import RuleList
from gaintree.explain.tested import Tested, read_test
from gaintree.io.options import READ_OPTIONS
from gaintree.keywords import ReadKeywords
from gaintree.language import ENGLISH, checked_language, speaking
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.prediction_methods import PredictionMethods
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from gaintree.evaluation.change import Change
    from gaintree.learn.editing.edit import Editor
    from gaintree.learn.editing.request import Request
    from gaintree.page.report import Report

# Methods import what they need, so that showing a model never loads Numba.


class Predictor(PredictionMethods):
    """What a tree and a list of rules both do."""

    _training: Callable[[], Dataset] | None = None
    _tested: Tested | None = None

    @property
    def training(self) -> Dataset | None:
        """The training rows, which only a model straight from training has."""
        return self._training() if self._training else None

    def rules(
        self,
        simplify: bool = False,
        *,
        data: Any = None,
        test: Any = None,
        positive: Any = None,
        plain: bool | None = None,
        lang: str = ENGLISH,
        **read_options: Unpack[ReadKeywords],
    ) -> "Rules":
        """List a rule per leaf, or a short ordered list that ends in a default.

        Parameters
        ----------
        simplify : bool
            Make the ordered list: from the training rows if the model still has them, or from
            `data`, and otherwise from the tree's counts.
        data, **read_options
            The training table, and how to read it.
        test : path or table, optional
            Other labelled rows, whose figures stand beside those of training.
        positive : optional
            The class whose rate each rule shows.
        plain : bool, optional
            Print a line a rule, with no statistics. It is the default for cls and id3.
        lang : str
            The language in which they print: "en", or "zh" for Chinese.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/buys_computer.csv", "buys", count="count")
        >>> print(model.rules(plain=True))
        IF ... THEN buys = ...
        """
        from gaintree.explain.simplify import simplify as simplified

        fitted = with_positive(self.fitted, positive)
        if data is not None and not simplify:
            raise GaintreeError("`data` is used only to simplify. Add `simplify=True`.")
        if read_options and data is None and test is None:
            raise GaintreeError(
                f"`{next(iter(read_options))}` applies only to reading `data` or `test`."
            )
        if simplify:
            if fitted.ordered:
                raise GaintreeError("These rules are already simplified. Leave out `simplify`.")
            fitted = simplified(fitted, self._labelled(data, read_options), self._threads)
            tell(fitted.notes)
        rules = Rules(fitted, threads=self._threads)
        rules._plain = plain
        rules._lang = checked_language(lang)
        if test is not None:
            rules._tested = Tested(fitted, read_test(fitted, test, read_options))
        elif fitted is self.fitted:
            rules._tested = self._tested
        return rules

    def save(self, path: PathName) -> None:
        """Write the model as JSON, with no rows and no value of an untested column.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").save("churn.json")
        """
        from gaintree.tree.serialization import save

        save(self.fitted, path)

    def to_sql(
        self,
        table: str = "t",
        dialect: str = "sqlite",
        *,
        prefix: str = "",
        keep: Sequence[str] | None = None,
        plain: bool = False,
    ) -> str:
        """Write one SELECT that gives the table's columns, the predictions and the rule.

        Parameters
        ----------
        table, dialect : str
            The table to read, and the database that will run the query.
        prefix : str
            Goes before the name of each added column.
        keep : list of str, optional
            The table's columns to return. By default, all.
        plain : bool
            Write one CASE, with a line for each rule, for a table whose columns need no parsing.

        Examples
        --------
        >>> import gaintree
        >>> query = gaintree.train("examples/churn.csv", "churn").to_sql("customers", "duckdb")
        """
        from gaintree.export.sql.plain import to_plain_sql
        from gaintree.export.sql.statement import to_sql

        return (to_plain_sql if plain else to_sql)(self.fitted, table, dialect, prefix, keep)

    def to_python(self) -> str:
        """Write the source of a stand-alone module with predict(row).

        Examples
        --------
        >>> import gaintree
        >>> "def predict(" in gaintree.train("examples/churn.csv", "churn").to_python()
        True
        """
        from gaintree.export.python import to_python

        return to_python(self.fitted)

    def to_onnx(self) -> bytes:
        """Write an ONNX model.

        Examples
        --------
        >>> import gaintree
        >>> content = gaintree.train("examples/churn.csv", "churn").to_onnx()
        """
        from gaintree.export.onnx import to_onnx

        return to_onnx(self.fitted)

    def to_pmml(self) -> str:
        """Write a PMML document.

        Examples
        --------
        >>> import gaintree
        >>> "<PMML" in gaintree.train("examples/churn.csv", "churn").to_pmml()
        True
        """
        from gaintree.export.pmml import to_pmml

        return to_pmml(self.fitted)

    def _labelled(self, data: Any, read_options: Mapping[str, Any]) -> Dataset | None:
        if data is None:
            return self.training
        from gaintree.schema.encoder import encode_labelled

        rows = encode_labelled(data, self.fitted.schema, self.fitted.used_columns, read_options)
        tell(rows.notes)
        return rows


def held_model(given: Any) -> Any:
    """A fitted estimator's model, or else what was given."""
    # Looked up in the instance alone, as a pandas frame would answer with a column of that name.
    return getattr(given, "__dict__", {}).get("model_", given)


class Rules(Predictor, RuleList):
    """IF-THEN rules, from `Model.rules`. They predict, save and export as a tree does.

    Examples
    --------
    >>> import gaintree
    >>> rules = gaintree.train("examples/churn.csv", "churn").rules(simplify=True)
    >>> print(rules[-1])
    OTHERWISE ...
    """


class Model(Predictor):
    """A decision tree with the column types it was trained on, from `train` or `load`.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.train("examples/churn.csv", "churn", max_leaves=4)
    <gaintree.Model: auto, predicts 'churn', leaves: 4>
    """

    fitted: Fitted
    test_scores: "Change | None" = None  # from an edit that was given `test`

    def __init__(
        self,
        fitted: Fitted,
        *,
        training: Dataset | None = None,
        options: Options | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(fitted, threads=threads)
        self._training = None if training is None else training.retained()
        self.options = options

    @property
    def n_leaves(self) -> int:
        """The number of leaves that hold training rows."""
        return self.fitted.tree.n_leaves

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the impurity that the splits remove, largest first."""
        return self.fitted.importances

    def edit(
        self,
        data: Any,
        *,
        node: int,
        split: str | None = None,
        branches: int | None = None,
        prune: bool = False,
        regrow: bool = False,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        ignore: Sequence[str] | None = None,
        monotone: Mapping[str, Any] | None = None,
        barred: Sequence[str] | None = None,
        predict: Any = None,
        name: str | None = None,
        test: Any = None,
        **reading: Any,
    ) -> "Model":
        """Change one node, and recount the tree. This model is left as it is.

        Parameters
        ----------
        data : path or table
            The labelled rows to count, which are usually the training table.
        node : int
            The node's number, as the tree prints it.
        split : str, optional
            A condition as the tree prints it; bands, as "Income <= 40, 80"; groups, as "Home is
            rent; owner or parents"; or a column's name for its best split. It replaces the tree
            below the node.
        branches : int, optional
            The most branches in that column's best split.
        prune : bool
            Make the node a leaf.
        regrow : bool
            Grow the tree below the node again. Imposed splits stay.
        max_leaves, max_depth, ignore : optional
            Limits on that subtree, and columns that it may not test.
        monotone : dict, optional
            New constraints for the whole model, in place of those that it has.
        barred : list, optional
            Columns that no regrowth of this model may test from now on, in place of any others.
        predict : optional
            The class or number that the node's segment is to predict. Empty text takes it back.
        name : str, optional
            Name the node's segment. An empty name removes one.
        test : path or table, optional
            Other labelled rows. The new model prints their figures at every node, and its
            `test_scores` has their scores before and after.
        **reading
            As in `refit`.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/credit.csv", "Status")
        >>> model.edit("examples/credit.csv", node=0, split="Income <= 100").n_leaves
        2
        """
        from gaintree.learn.editing.request import Request

        limits = (max_leaves, max_depth, ignore, monotone, barred)
        request = Request(node, split, prune, regrow, name, branches, predict, *limits)
        return self._edited(data, request, test, reading)

    def candidates(self, data: Any, node: int = 0, **reading: Any) -> "pl.DataFrame":
        """List each column's best split of a node, best first, with a row for each branch.

        The p-value allows for the search of that column, and for groups.

        Parameters
        ----------
        data, node, **reading
            As in `edit`.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/credit.csv", "Status")
        >>> model.candidates("examples/credit.csv", 1).columns
        ['column', 'condition', 'rows', 'rate', 'gain', 'p_value']
        """
        from gaintree.explain.candidates import candidates_frame
        from gaintree.learn.editing.candidates import candidates_of
        from gaintree.learn.editing.edit import Editor

        fitted, search = Editor(self.fitted, data, **reading).search(self.fitted, node)
        return candidates_frame(fitted, candidates_of(fitted, search, node))

    def _edited(
        self, data: Any, request: "Request", test: Any, reading: Mapping[str, Any]
    ) -> "Model":
        from gaintree.learn.editing.edit import Editor

        request.check(self.fitted)
        editor = Editor(self.fitted, data, request.wanted_columns(self.fitted), **reading)
        return self._edited_by(editor, request, test, reading)

    def _edited_by(
        self, editor: "Editor", request: "Request", test: Any, reading: Mapping[str, Any]
    ) -> "Model":
        from gaintree.learn.editing.table_values import narrowed

        fitted, notes = editor.edited(self.fitted, request)
        model = Model(fitted, training=narrowed(editor.rows, fitted), threads=self._threads)
        if test is not None:
            from gaintree.evaluation.change import Change, scores_on

            options = {name: value for name, value in reading.items() if name in READ_OPTIONS}
            rows = read_test(fitted, test, options)
            with warnings.catch_warnings(action="ignore", category=GaintreeNote):
                before = scores_on(self.fitted, read_test(self.fitted, test, options))
            model.test_scores = Change(before, scores_on(fitted, rows))
            model._tested = Tested(fitted, rows)
        tell(notes)
        return model

    def refit(self, data: Any, *, test: Any = None, **reading: Any) -> "Model":
        """Make a model with the same splits, and the counts and predictions of another table.

        Parameters
        ----------
        data : path or table
            Labelled rows.
        test : path or table, optional
            As in `edit`.
        **reading
            The options of `read_table`; `target` and `sample_weight` as arrays, if the table
            lacks them; and `ordered`, for an ordered column that a saved tree did not test.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/credit.csv", "Status")
        >>> latest = gaintree.read_table("examples/credit.csv").tail(1000)
        >>> model.refit(latest).fitted.total_rows
        1000.0
        """
        from gaintree.learn.editing.request import Request

        return self._edited(data, Request(), test, reading)

    def report(
        self,
        data: Any = None,
        *,
        path: PathName | None = None,
        steps: bool | None = None,
        title: str | None = None,
        **read_options: Unpack[ReadKeywords],
    ) -> "Report":
        """Make one offline HTML page about the model.

        Parameters
        ----------
        data, **read_options
            Labelled rows to score the model on, and how to read them. Without them, a model
            straight from training is cross-validated.
        path : path, optional
            Where to write the page.
        steps : bool, optional
            Whether to include the worked steps.
        title : str, optional
            The page's heading.

        Examples
        --------
        >>> import gaintree
        >>> page = gaintree.train("examples/churn.csv", "churn").report(path="churn.html")
        """
        from gaintree.page.report import model_report

        return model_report(
            self.fitted,
            self.training,
            self.options,
            data,
            read_options,
            path,
            steps,
            title,
        )

    def to_text(self, marks: bool = False, *, test: Any = None, lang: str = ENGLISH) -> str:
        """Write the whole tree as text, as `print` does.

        Parameters
        ----------
        marks : bool
            Mark the branches that take blanks and new categories.
        test, lang : optional
            As in `rules`.

        Examples
        --------
        >>> import gaintree
        >>> "takes blanks" in gaintree.train("examples/churn.csv", "churn").to_text(marks=True)
        True
        """
        from gaintree.export.text.tree import Look, to_text

        tested = self._tested if test is None else Tested(self.fitted, read_test(self.fitted, test))
        with speaking(lang):
            return to_text(self.fitted, look=Look(marks=marks, tested=tested))

    __str__ = to_text

    def to_svg(
        self,
        marks: bool = False,
        *,
        title: str | None = None,
        style: str | None = None,
        lang: str = ENGLISH,
    ) -> str:
        """Draw the whole tree as SVG.

        Parameters
        ----------
        marks : bool
            As in `to_text`.
        title : str, optional
            The picture's heading.
        style : str, optional
            "report", from left to right, or "textbook", from the top down, as for `cls` and `id3`.
        lang : str
            "zh" draws the textbook's picture in Chinese.

        Examples
        --------
        >>> import gaintree
        >>> "<svg" in gaintree.train("examples/churn.csv", "churn").to_svg()
        True
        """
        from gaintree.export.svg.captions import Captions
        from gaintree.export.svg.styles import picture_of

        with speaking(lang):
            return picture_of(Captions(self.fitted, marks, title), style).markup()

    def to_dot(self, marks: bool = False, *, title: str | None = None) -> str:
        """Write the tree for Graphviz.

        Parameters
        ----------
        marks : bool
            As in `to_text`.
        title : str, optional
            The picture's heading.

        Examples
        --------
        >>> import gaintree
        >>> "digraph" in gaintree.train("examples/churn.csv", "churn").to_dot()
        True
        """
        from gaintree.export.dot import to_dot

        return to_dot(self.fitted, marks, title)

    def to_png(
        self,
        marks: bool = False,
        *,
        title: str | None = None,
        style: str | None = None,
        lang: str = ENGLISH,
    ) -> bytes:
        """Draw the tree as a PNG image.

        Parameters
        ----------
        marks : bool
            As in `to_text`.
        title : str, optional
            The picture's heading.
        style : str, optional
            "report", from left to right, or "textbook", from the top down, as for `cls` and `id3`.
        lang : str
            "zh" draws the textbook's picture in Chinese.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").to_png()[1:4]
        b'PNG'
        """
        from gaintree.export.png import to_png

        with speaking(lang):
            return to_png(self.fitted, marks, title, style)

    def to_sklearn(self) -> Any:
        """Make a fitted scikit-learn tree with the same predictions, for the tools that need one.

        The tree must split two ways, on numbers.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train({"x": [1, 5] * 20, "y": [0, 1] * 20}, "y").to_sklearn().get_depth()
        1
        """
        from gaintree.export.scikit_learn import to_sklearn

        return to_sklearn(self.fitted, self.classes)

    def contributions(self, data: Any, **read_options: Unpack[ReadKeywords]) -> "np.ndarray":
        """Give exact SHAP values, which add up to each row's prediction or probabilities.

        Parameters
        ----------
        data : path or table
            As in `predict`.
        **read_options
            As in `read_table`.

        Returns
        -------
        array
            Rows by the training table's columns less the target, with the base value last; and
            then by classes, if there are any.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/churn.csv", "churn")
        >>> model.contributions("examples/churn.csv")[0].sum().round(6).item()
        1.0
        """
        from gaintree.explain.contributions import contributions
        from gaintree.schema.encoder import encode

        rows = encode(data, self.fitted.schema, self.fitted.used_columns, read_options)
        tell(rows.notes)
        found = contributions(self.fitted, rows.values, rows.n_rows)
        return found if len(self.classes) else found[:, :, 0]

    def _repr_svg_(self) -> str:
        from gaintree.export.svg.styles import notebook_svg

        return notebook_svg(self.fitted)

    def __repr__(self) -> str:
        algorithm = self.fitted.recipe.algorithm
        label = self.fitted.schema.label.name
        return f"<gaintree.Model: {algorithm}, predicts {label!r}, leaves: {self.n_leaves}>"
