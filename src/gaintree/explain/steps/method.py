"""The method in a few sentences, and the bins that are fixed before the first split."""

from itertools import pairwise

import numpy as np

from gaintree.display import counted, exact_number, listed, sentences
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps.worksheet import Worksheet
from gaintree.language import tr
from gaintree.schema.schema import MISSING
from gaintree.tree.conditions import Interval
from gaintree.tree.wording import RARE, bound_text

_TITLES = {
    "cls": "CLS",
    "id3": "ID3",
    "improved-id3": "Improved ID3",
    "c45": "C4.5",
    "cart": "CART",
    "chaid": "CHAID",
}
_IMPURITIES = {
    "entropy": "S is the set of rows at a node, and H(S) is the entropy of their classes in bits. "
    "E(A) is the entropy expected after a split on column A, and the gain is how much lower that "
    "is.",
    "Gini": "S is the set of rows at a node, and Gini(S) is 1 less the sum of their squared class "
    "shares. Gini(A) is the index expected after a split on column A, and the gain is how much "
    "lower that is.",
    "Error": "S is the set of rows at a node, and Error(S) is the share of them outside the "
    "largest class. Error(A) is that share after a split on column A, and the gain is how much "
    "lower that is.",
    "MSE": "S is the set of rows at a node. SSE(S) is the sum of their squared distances from "
    "their mean, and MSE(S) is that for each row. SSE(A) and MSE(A) are what is left after a split "
    "on column A, and the gain is how much lower the MSE is.",
    "D": "S is the set of rows at a node, and D(S) is the mean of y ln(y / m) - y + m, where m is "
    "their mean. D(A) is that deviance expected after a split on column A, and the gain is how "
    "much lower that is.",
}
# By the recipe's field, which is mentioned if it is set.
_LIMITS = {
    "min_gain": "No split is made that gains less than {value:g}.",
    "min_impurity_decrease": "No split is made whose gain, times its node's share of the rows, is "
    "less than {value:g}.",
    "min_samples_split": "No node of fewer than {value:g} rows is split.",
    "max_features": "Only {value} of the columns, drawn at random at each node, can win there.",
}
_METHODS = {
    "order": "Columns are tested in the order given, until the rows at a node have one class.",
    "gain": "The column of highest gain wins.",
    "gini": "The split that lowers the Gini index most wins.",
    "error": "The split that lowers the classification error most wins.",
    "gain-per-branch": "The score is the gain divided by the number of branches, which corrects "
    "gain's liking for columns with many values. The highest score wins.",
    "gain-ratio": "The gain ratio is the gain divided by the split information, the entropy of "
    "the branch sizes. A threshold chosen from T cuts among N rows first pays log2(T)/N, which "
    "leaves its net gain. Of the columns with at least average net gain, the highest ratio wins.",
    "gain-less-cost": "The more ways there are to split a column, the more it can gain by luck, "
    "so each pays a search cost, shared over the rows. The score is the gain less that cost, and "
    "the highest wins, unless it is far too small to pay for a leaf.",
    "poisson": "The split that lowers the Poisson deviance most wins, less any cost of its search.",
    "p-value": "The column of least adjusted p-value wins, if that is at most 0.05. The p-value is "
    "that of a chi-square test, or an F test for a number, and is multiplied by the number of "
    "ways to merge the column's values into so many branches (Bonferroni).",
    "merged": "Numbers are cut once, at the start, into {intervals} bins of about equal size. The "
    "two values that differ least are merged while their p-value is over 0.05: any two categories, "
    "or neighbours in order. Then a branch that is too small joins the one that is most like it.",
    "each": "A category has a branch for each value.",
    "grouped": "The values of a category are put in two groups.",
    "equal-width": "Numbers are cut once, at the start, into {intervals} bins of equal width.",
    "k-means": "Numbers are cut again at each node, into {intervals} k-means clusters.",
    "threshold": "Numbers are cut in two at the best threshold.",
    "branch": "Missing values have a branch of their own.",
    "share": "A row with a missing value is shared among the branches, so counts can be fractions.",
    "learn": "Missing values join the branch where they gain most.",
}


def title(sheet: Worksheet) -> str:
    return tr(
        "{algorithm}, step by step: predicting {target} from {rows}",
        algorithm=tr(_TITLES.get(sheet.recipe.algorithm, sheet.recipe.algorithm)),
        target=sheet.fitted.schema.label.name,
        rows=counted(sheet.fitted.tree.weight[0], "row"),
    )


def blocks(sheet: Worksheet) -> list[Block]:
    recipe = sheet.recipe
    schema = sheet.fitted.schema
    target = sheet.trace.setup.target
    applies = {
        recipe.criterion: True,
        recipe.category_split: any(column.kind == "category" for column in schema.columns),
        recipe.number_split: not all(column.has_levels for column in schema.columns),
        **({"merged": True} if recipe.selection == "p-value" else {}),
        recipe.missing_policy: any(column.has_missing for column in schema.columns),
    }
    method = [
        sheet.term(_METHODS[key], intervals=recipe.intervals) for key in applies if applies[key]
    ]
    if sheet.trace.setup.penalties.lopsided_cut_bits:
        method.append(
            tr("Among a column's cuts, a lopsided one must gain a little more to be best.")
        )
    if recipe.class_weight:
        pairs = zip(sheet.classes, recipe.class_weight, strict=True)
        each = listed(f"{name} {weight:.4g}" for name, weight in pairs)
        method.append(tr("Each row counts with the weight of its class: {weights}.", weights=each))
    for name, limit in _LIMITS.items():
        if value := getattr(recipe, name):
            method.append(tr(limit, value=value))
    if recipe.tie_winner is not None:
        winner = sheet.classes[recipe.tie_winner]
        method.append(tr("A leaf whose classes tie predicts {name}.", name=winner))
    if (
        target.limit == 1
        and not sheet.classes
        and np.ptp(sheet.dataset.labels) > 2.001 * target.scale
    ):
        low, high = (sheet.mean(target.centre + side * target.scale) for side in (-1, 1))
        clipping = "Targets are clipped to the range {low} to {high} while splits are chosen."
        method.append(tr(clipping, low=low, high=high))
    if schema.label.outcomes:
        hazards = (
            "A row's y is its event over the whole table's cumulative hazard at its duration, and "
            "it weighs that hazard. So a mean is a hazard ratio."
        )
        method.append(tr(hazards))
    if schema.label.exposure_unit:
        exposure = "Rows are weighted by their exposure, and {unit} of it counts as one row."
        method.append(tr(exposure, unit=exact_number(schema.label.exposure_unit)))
    return [Heading(title(sheet)), *_terms(sheet), sentences(method), *_bins(sheet)]


def _terms(sheet: Worksheet) -> list[Block]:
    if sheet.recipe.criterion == "order":
        return []
    if sheet.recipe.selection == "p-value":
        return [tr("Nothing is rounded until it is printed.")]
    rounding = (
        "Nothing is rounded until it is printed, so a last digit may differ from a sum by hand."
    )
    return [sentences([tr(_IMPURITIES[sheet.impurity]), tr(rounding)])]


def bin_edges(sheet: Worksheet) -> dict[int, list[float]]:
    """The cuts of equal width, by column."""
    columns = sheet.fitted.schema.columns if sheet.recipe.number_split == "equal-width" else ()
    numbers = (at for at, column in enumerate(columns) if not column.has_levels)
    return {at: sheet.trace.setup.bins.tops_of(at)[:-1].tolist() for at in numbers}


def _cell(sheet: Worksheet, index: int, row: int) -> str:
    column = sheet.fitted.schema.columns[index]
    value = sheet.dataset.values[index][row]
    if value != value or (column.has_levels and value < 0):
        return tr("missing" if value != value or value == MISSING else RARE)
    if column.has_levels:
        return column.levels[value]
    return bound_text(float(str(value)), column)  # str gives a 32-bit float's own decimal


def values_of(sheet: Worksheet, column: int, rows: np.ndarray) -> str:
    rising = rows[sheet.dataset.values[column][rows].argsort()]
    return listed(dict.fromkeys(_cell(sheet, column, row) for row in rising))


def _bins(sheet: Worksheet) -> list[Block]:
    dataset = sheet.dataset
    ranges = []
    contents = []
    binned = dict[tuple[int, int], str]()
    everyone = np.arange(dataset.n_rows)
    n_bins = sheet.recipe.intervals
    for index, cuts in bin_edges(sheet).items():
        column = dataset.schema.columns[index]
        finite = np.isfinite(dataset.values[index])
        values = dataset.values[index][finite] if finite.any() else np.zeros(1)
        low = float(str(values.min()))
        high = float(str(values.max()))
        unit = tr({"number": "", "date": " days"}.get(column.kind, " seconds"))
        edges = [bound_text(cut, column) for cut in sheet.first(cuts, 12)]
        edges += ["..."] * (len(edges) < len(cuts))
        ends = (bound_text(end, column) for end in (low, high))
        width = high / n_bins - low / n_bins
        ranges.append([column.name, *ends, f"{width:,.6g}{unit}", listed(edges) or tr("none")])
        for bounds in pairwise([-np.inf, *cuts, np.inf]) if sheet.row_names else ():
            rows = sheet.meeting(interval := Interval(index, *bounds), everyone)
            contents.append([sheet.words(interval), values_of(sheet, index, rows) or tr("none")])
            binned |= {(index, row): sheet.words(interval) for row in rows}
    header = [*map(tr, ("column", "lowest", "highest", "width", "cut at"))]
    result: list[Block] = [Heading(tr("Bins"), 2), Table(header, ranges, (0, 4))] if ranges else []
    if not contents:
        return result
    columns = range(len(dataset.values))
    label = dataset.schema.label
    targets = [sheet.classes[y] if sheet.classes else exact_number(y) for y in dataset.labels]
    cells = [
        [name, *(binned.get((at, row)) or _cell(sheet, at, row) for at in columns), targets[row]]
        for row, name in enumerate(sheet.row_names)
    ]
    header = [tr("row"), *map(sheet.name, columns), label.name]
    table = Table(header, cells, tuple(range(len(header))))
    values = Table([tr("bin"), tr("values")], contents, (0, 1))
    return [*result, values, tr("The discretised table:"), table]
