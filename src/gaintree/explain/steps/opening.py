"""The method in a few sentences, and the bins that are fixed before the first split."""

from gaintree.display import counted
from gaintree.explain.document import Block, Heading, Table
from gaintree.explain.steps.working import Working
from gaintree.tree.wording import bound_text

_TITLES = {"cls": "CLS", "id3": "ID3", "improved-id3": "Improved ID3", "c45": "C4.5"}

_CRITERIA = {
    "order": "Columns are tested in the order given, whatever they gain.",
    "gain": "The column of highest gain wins.",
    "gini": "The split that lowers the Gini index most wins.",
    "gain-per-branch": "The score is the gain divided by the number of branches, which corrects "
    "gain's liking for columns with many values. The highest score wins.",
    "gain-ratio": "The gain ratio is the gain divided by the split information, the entropy of "
    "the branch sizes. A threshold chosen from T cuts among N rows first pays log2(T)/N, which "
    "leaves its net gain. Of the columns with at least average net gain, the highest ratio wins.",
    "gain-less-cost": "The more ways there are to split a column, the more it can gain by luck, "
    "so each pays a search cost, in bits shared over the rows. The score is the gain less that "
    "cost, and the highest wins if it is above 0.",
}
_CATEGORIES = {
    "each": "A category has a branch for each value.",
    "grouped": "The values of a category are put in two groups.",
}
_NUMBERS = {
    "equal-width": "Numbers are cut once, at the start, into {intervals} bins of equal width.",
    "k-means": "Numbers are cut again at each node, into {intervals} k-means clusters.",
    "threshold": "Numbers are cut in two at the threshold of highest gain.",
}
_MISSING = {
    "branch": "Missing values have a branch of their own.",
    "share": "A row with a missing value is shared among the branches, so counts can be fractions.",
    "learn": "Missing values join the branch where they gain most.",
}


def blocks(working: Working) -> list[Block]:
    recipe, schema = working.fitted.recipe, working.fitted.schema
    rows = counted(working.fitted.tree.weight[0], "row")
    method = [_CRITERIA[recipe.criterion]]
    if any(column.kind == "category" for column in schema.columns):
        method.append(_CATEGORIES[recipe.category_split])
    if not all(column.has_levels for column in schema.columns):
        method.append(_NUMBERS[recipe.number_split].format(intervals=recipe.intervals))
    if any(column.has_missing for column in schema.columns):
        method.append(_MISSING[recipe.missing_policy])
    title = _TITLES.get(recipe.algorithm, recipe.algorithm)
    return [
        Heading(f"{title}, step by step: predicting {schema.label.name} from {rows}"),
        "S is the set of rows at a node, and H(S) is the entropy of their classes in bits. E(A) is "
        "the entropy expected after a split on column A, and the gain is how much lower that is. "
        "Nothing is rounded until it is printed, so a last digit may differ from a sum by hand.",
        " ".join(method),
        *_bins(working),
    ]


def _bins(working: Working) -> list[Block]:
    rows = []
    for index, cuts in working.trace.bin_edges.items():
        column, (low, high) = working.fitted.schema.columns[index], working.ranges[index]
        width = f"{high / (n := working.fitted.recipe.intervals) - low / n:,.6g}"
        unit = {"date": " days", "datetime": " seconds"}.get(column.kind, "")
        edges = ", ".join(bound_text(cut, column) for cut in working.first(cuts, 12)) or "none"
        more = ", ..." if len(working.first(cuts, 12)) < len(cuts) else ""
        ends = [bound_text(low, column), bound_text(high, column)]
        rows.append([column.name, *ends, width + unit, edges + more])
    header = ["column", "lowest", "highest", "width", "cut at"]
    return [Heading("Bins", 2), Table(header, rows, words=(0, 4))] if rows else []
