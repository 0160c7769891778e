"""The method in a few sentences, and the bins that are fixed before the first split."""

from itertools import pairwise

import numpy as np

from gaintree.display import counted, exact_number
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps.worksheet import Worksheet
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
    "entropy": "H(S) is the entropy of their classes in bits. E(A) is the entropy",
    "Gini": "Gini(S) is 1 less the sum of their squared class shares. Gini(A) is the index",
    "MSE": "MSE(S) is the mean of their squared distances from their mean. MSE(A) is the error",
    "D": "D(S) is the mean of y ln(y / m) - y + m, where m is their mean. D(A) is that deviance",
}
_METHODS = {
    "order": "Columns are tested in the order given, until the rows at a node have one class.",
    "gain": "The column of highest gain wins.",
    "gini": "The split that lowers the Gini index most wins.",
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
    method = [_METHODS[key].format(intervals=recipe.intervals) for key in applies if applies[key]]
    if sheet.trace.setup.penalties.lopsided_cut_bits:
        method.append("Among a column's cuts, a lopsided one must gain a little more to be best.")
    if recipe.class_weight:
        pairs = zip(sheet.classes, recipe.class_weight, strict=True)
        weights = ", ".join(f"{name} {weight:.4g}" for name, weight in pairs)
        method.append(f"Each row counts with the weight of its class: {weights}.")
    if recipe.min_gain:
        method.append(f"No split is made that gains less than {recipe.min_gain:g}.")
    if (
        target.limit == 1
        and not sheet.classes
        and np.ptp(sheet.dataset.labels) > 2.001 * target.scale
    ):
        low, high = (sheet.mean(target.centre + side * target.scale) for side in (-1, 1))
        method.append(f"Targets are clipped to the range {low} to {high} while splits are chosen.")
    if schema.label.outcomes:
        method.append(
            "A row's y is its event over the whole table's cumulative hazard at its duration, and "
            "it weighs that hazard. So a mean is a hazard ratio."
        )
    if schema.label.exposure_unit:
        unit = exact_number(schema.label.exposure_unit)
        method.append(f"Rows are weighted by their exposure, and {unit} of it counts as one row.")
    terms = (
        f"S is the set of rows at a node, and {_IMPURITIES[sheet.impurity]} expected after a split "
        "on column A, and the gain is how much lower that is. Nothing is rounded until it is "
        "printed, so a last digit may differ from a sum by hand."
    )
    if recipe.selection == "p-value":
        terms = "Nothing is rounded until it is printed."
    title = _TITLES.get(recipe.algorithm, recipe.algorithm)
    rows = counted(sheet.fitted.tree.weight[0], "row")
    return [
        Heading(f"{title}, step by step: predicting {schema.label.name} from {rows}"),
        *[terms] * (recipe.criterion != "order"),
        " ".join(method),
        *_bins(sheet),
    ]


def bin_edges(sheet: Worksheet) -> dict[int, list[float]]:
    """The cuts of equal width, by column."""
    columns = sheet.fitted.schema.columns if sheet.recipe.number_split == "equal-width" else ()
    numbers = (at for at, column in enumerate(columns) if not column.has_levels)
    return {at: sheet.trace.setup.bins.tops_of(at)[:-1].tolist() for at in numbers}


def _cell(sheet: Worksheet, index: int, row: int) -> str:
    column = sheet.fitted.schema.columns[index]
    value = sheet.dataset.values[index][row]
    if value != value or (column.has_levels and value < 0):
        return "missing" if value != value or value == MISSING else RARE
    if column.has_levels:
        return column.levels[value]
    return bound_text(float(str(value)), column)  # str gives a 32-bit float's own decimal


def values_of(sheet: Worksheet, column: int, rows: np.ndarray) -> str:
    rising = rows[sheet.dataset.values[column][rows].argsort()]
    return ", ".join(dict.fromkeys(_cell(sheet, column, row) for row in rising))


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
        unit = {"number": "", "date": " days"}.get(column.kind, " seconds")
        edges = [bound_text(cut, column) for cut in sheet.first(cuts, 12)]
        edges += ["..."] * (len(edges) < len(cuts))
        ends = (bound_text(end, column) for end in (low, high))
        width = high / n_bins - low / n_bins
        ranges.append([column.name, *ends, f"{width:,.6g}{unit}", ", ".join(edges) or "none"])
        for bounds in pairwise([-np.inf, *cuts, np.inf]) if sheet.row_names else ():
            rows = sheet.meeting(interval := Interval(index, *bounds), everyone)
            contents.append([sheet.words(interval), values_of(sheet, index, rows) or "none"])
            binned |= {(index, row): sheet.words(interval) for row in rows}
    header = ["column", "lowest", "highest", "width", "cut at"]
    result: list[Block] = [Heading("Bins", 2), Table(header, ranges, (0, 4))] if ranges else []
    if not contents:
        return result
    columns = range(len(dataset.values))
    label = dataset.schema.label
    targets = [sheet.classes[y] if sheet.classes else exact_number(y) for y in dataset.labels]
    cells = [
        [name, *(binned.get((at, row)) or _cell(sheet, at, row) for at in columns), targets[row]]
        for row, name in enumerate(sheet.row_names)
    ]
    header = ["row", *map(sheet.name, columns), label.name]
    table = Table(header, cells, tuple(range(len(header))))
    return [*result, Table(["bin", "values"], contents, (0, 1)), "The discretised table:", table]
