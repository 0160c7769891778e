"""A traced fit, the nodes of it that are shown, and how their rows and figures are written."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from gaintree.declare import check_whole
from gaintree.explain.steps.decisions import comparisons
from gaintree.explain.targets.classes import IMPURITY_NAMES
from gaintree.explain.targets.kinds import kind_of
from gaintree.io.options import ReadOptions
from gaintree.language import tr, tr_in
from gaintree.learn.trace import NodeTrace, Trace
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.frames.raw import Unusable, as_coded
from gaintree.schema.frames.table import open_table
from gaintree.schema.guards.identifiers import IDENTIFIER, ROW_NUMBER
from gaintree.tree.conditions import Condition, merged
from gaintree.tree.matching import RowSets, rows_in
from gaintree.tree.tree import MAX_DEPTH
from gaintree.tree.wording import all_of, class_names, describe

Item = TypeVar("Item")

# Unless asked for more, stop at the last level that keeps within these.
_MOST_COUNT_TABLES = 130
_MOST_STEPS = 60
_MOST_LEVELS_NAMED = 6
_MOST_ROWS_LISTED = 50
_MOST_ROWS_IF_FULL = 500


def read_numbered(data: Any, target: Any, options: Options) -> tuple[Dataset, list[str] | None]:
    """The training rows and, if they are few, their names: the table's own, or their places."""
    table = open_table(data, ReadOptions.of(options), parse_numbers=options.lets_numbers_be_parsed)
    dataset = prepare(table, target, options)
    schema = dataset.schema
    n_rows = dataset.n_rows
    if n_rows > _MOST_ROWS_IF_FULL:
        return dataset, None
    rows = np.arange(table.n_rows)
    if n_rows < table.n_rows:
        labels = None if schema.label_position is not None else target
        read = encode_labelled(table, schema, [], labels=labels, keep_all=True)
        kept = schema.label.marks_labelled(read.labels)
        rows = rows[kept if read.weights is None else kept & (read.weights > 0)][:n_rows]
    for name, why in schema.left_out.items():
        raw = table.column(at := table.names.index(name), True)
        if (why in (IDENTIFIER, ROW_NUMBER) or at == 0) and not isinstance(raw, Unusable):
            codes = (coded := as_coded(raw)).codes[rows].tolist()
            if min(codes) >= 0 and len(set(codes)) == n_rows:
                return dataset, [coded.texts[code] for code in codes]
    return dataset, [str(row + 1) for row in rows]


class Worksheet:
    def __init__(
        self,
        dataset: Dataset,
        options: Options,
        depth: int | None,
        node: int | None,
        full: bool,
        row_names: list[str] | None,
    ) -> None:
        for name, value in (("depth", depth), ("node", node)):
            if value is not None:
                check_whole(name, value, least=0)
        self.trace = trace = Trace(dataset, options)
        self.dataset = dataset
        self.options = options
        self.fitted = trace.fitted
        self.full = full
        self.recipe = trace.fitted.recipe
        self.classes = class_names(dataset.schema)
        self.row_names = (
            row_names if row_names and (full or len(row_names) <= _MOST_ROWS_LISTED) else []
        )
        trace.fitted.tree.check_node(node or 0)
        top = trace.path_of(trace.origins[node or 0])
        last = len(top) + (depth if depth is not None else MAX_DEPTH if full else 0)
        if by_default := depth is None and node is None and not full:
            last = next(each for each in range(1, _MOST_STEPS + 1) if self._is_long(each)) - 1
        self.shown = list(trace.walk(top, last))
        for each in self.shown:
            trace.examine(each, bool(self.row_names) and self.recipe.criterion != "order")
        self.steps = {each.path: number for number, each in enumerate(self.shown, 1)}
        self.comparisons = comparisons(trace, self.shown)
        self.goes_deeper = any(len(n.path) == last and self.is_split(n) for n in self.shown)
        text = f"The steps stop at depth {last}. See more with `depth`, `node` or `full`."
        self.notes = (Note("steps-cut", text),) if by_default and self.goes_deeper else ()
        words = kind_of(self.fitted.schema.label).WORDS
        self.impurity = words.impurity or IMPURITY_NAMES[self.recipe.impurity]
        spread = 1 if self.classes else trace.group(trace.grown.stats[0]).impurity or 1
        self._decimals = max(0, 4 - math.floor(math.log10(spread)))
        self._mean_decimals = max(0, 3 - math.floor(math.log10(spread) / 2))

    def _is_long(self, depth: int) -> bool:
        nodes = list(self.trace.walk((), depth))
        n_tables = sum(each.winner is not None for each in nodes) * len(self.dataset.values)
        return max(len(nodes), depth + 1) > _MOST_STEPS or n_tables > _MOST_COUNT_TABLES

    def is_split(self, node: NodeTrace) -> bool:
        return bool(self.trace.grown.records["is_split"][node.number])

    def term(self, message: str, **fields: object) -> str:
        """Chinese books name a gain in entropy apart from other gains."""
        return tr_in(self.impurity, message, **fields)

    def figure(self, value: float) -> str:
        """An impurity or a gain: to four decimals, or to five digits of the target's variance."""
        return f"{value:z.{self._decimals}f}"

    def mean(self, value: float | None) -> str:
        return "-" if value is None else f"{value:z,.{self._mean_decimals}f}"

    def name(self, column: int) -> str:
        return self.fitted.schema.columns[column].name

    def words(self, condition: Condition, whole: bool = False) -> str:
        most = None if whole or self.full else _MOST_LEVELS_NAMED
        return describe(condition, self.fitted.schema, most_levels=most)

    def place(self, conditions: Iterable[Condition]) -> str:
        return all_of(map(self.words, merged(conditions))) or tr("all rows")

    def meeting(self, condition: Condition, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that meet the condition, in the table's order."""
        sets = RowSets(self.dataset.schema, self.dataset.values, rows, len(rows))
        return np.sort(rows[rows_in(sets.meeting([condition]))])

    def first(self, items: Sequence[Item], most: int) -> Sequence[Item]:
        """The start of a long list. It is never cut just to save one item."""
        return items if self.full or len(items) <= most + 1 else items[:most]
