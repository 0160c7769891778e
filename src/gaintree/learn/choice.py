"""From count tables to each node's split: the scans a recipe calls for, then its criterion."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gaintree.learn.branches import Branches, collect
from gaintree.learn.codebook import Codebook
from gaintree.learn.figures import POLICIES, Figures, ScanRules
from gaintree.learn.information import GAIN_TIE, total_bits
from gaintree.learn.k_means import cluster
from gaintree.learn.multiway import scan_clusters, scan_each
from gaintree.learn.prices import leaf_price
from gaintree.learn.tables import CountTables
from gaintree.learn.two_way import scan_two_way
from gaintree.tree.recipe import Recipe

NO_SPLIT = -1

# C4.5's constants.
_SIDE_SHARE = 0.1
_AVERAGE_SLACK = 0.001
_MANY_VALUES = 0.3
_C45_TIE = 1e-6

# The bits that the best split of pure noise gains. Neighbouring thresholds are alike, so theirs
# grows only as the log of the log of their number; a category's grows with every level.
THRESHOLD_BITS = 2.2
BITS_PER_LEVEL = 0.8
BITS_PER_CLASS = 0.72  # for each class past two: the mean of chi-square, in bits
# A score must also exceed this many bits for each unit by which the leaf price has grown.
LEAST_BITS = 0.5


class Choice(NamedTuple):
    """The arrays are (nodes, columns) but for the last three."""

    figures: Figures
    search_cost: np.ndarray  # bits per row
    score: np.ndarray
    ranked: np.ndarray  # the score, or -inf where the column may not win
    average_gain: np.ndarray | None
    winner: np.ndarray  # a column, or NO_SPLIT
    imposed: np.ndarray  # the winner was not chosen by its score


class Chooser:
    n_rivals = 3
    bits_per_class = BITS_PER_CLASS

    def __init__(self, recipe: Recipe, codebook: Codebook, total_weight: float) -> None:
        self.recipe, self.codebook, self.total_weight = recipe, codebook, total_weight
        columns = codebook.schema.columns
        self.is_category = np.array([column.kind == "category" for column in columns], bool)
        has_levels = np.array([column.has_levels for column in columns], bool)
        self.by_threshold = ~self.is_category & (recipe.number_split == "threshold")
        self.clustered = ~has_levels & (recipe.number_split == "k-means")
        self.grouped = self.is_category & (recipe.category_split == "grouped")
        # Columns that split many ways are tested once on a path.
        self.once = ~(self.by_threshold | self.grouped)
        # A branch lists its codes, rather than taking a range of them.
        self.listed = ~(self.by_threshold | self.clustered)
        if recipe.missing_policy == "learn":
            self.listed &= has_levels
        self.rules = ScanRules(
            codebook.n_classes,
            codebook.class_bits,
            POLICIES[recipe.missing_policy],
            float(recipe.min_leaf),
            _SIDE_SHARE / codebook.n_classes if recipe.criterion == "gain-ratio" else 0.0,
        )
        self.tie = _C45_TIE if recipe.criterion == "gain-ratio" else GAIN_TIE
        # Where leaves are dear, a split that barely beats noise never leads to one that pays.
        self.least_bits = 0.0
        if recipe.pruning == "errors-and-bits":
            self.least_bits = LEAST_BITS * (leaf_price(total_weight) - leaf_price(0))
        self._two_way = (~self.once).nonzero()[0]
        self._each = (self.once & ~self.clustered).nonzero()[0]
        self._clusters = self.clustered.nonzero()[0]
        self._most_cells = int(codebook.n_codes.max(initial=1)) * codebook.n_classes

    def choose(self, tables: CountTables, counts: np.ndarray) -> Choice:
        """`counts` is each node's weight by class."""
        figures, weight = self._scan(tables), counts.sum(axis=1)
        allowed = figures.large_enough > 0
        cost, average = np.zeros(allowed.shape), None
        match self.recipe.criterion:
            case "order":
                score = cost - self._places
            case "gain":
                score = figures.gain
            case "gain-per-branch":
                score = figures.gain / np.maximum(figures.n_known_branches, 1)
            case "gain-less-cost":
                cost = self._search_bits(figures, weight) / weight[:, None]
                if counts.shape[1] > 2:
                    beyond_two = np.count_nonzero(counts, axis=1) - 2
                    cost += (self.bits_per_class * beyond_two / weight)[:, None]
                score = figures.gain - cost
                allowed &= score > self.tie + self.least_bits / weight[:, None]
            case "gain-ratio":
                cost = self.by_threshold * np.log2(np.maximum(figures.n_tried, 1)) / weight[:, None]
                gain = figures.gain - cost
                score = gain / np.maximum(figures.split_info, _C45_TIE)
                allowed &= ~self.by_threshold | (gain > _C45_TIE)
                counted = allowed & self._in_average
                average = (gain * counted).sum(axis=1) / np.maximum(counted.sum(axis=1), 1)
                allowed &= (gain >= average[:, None] - _AVERAGE_SLACK) & (score > _C45_TIE)
                allowed &= counted.any(axis=1, keepdims=True)
        ranked = np.where(allowed, score, -np.inf)
        best = ranked.max(axis=1, keepdims=True)
        winner = np.where(
            best[:, 0] > -np.inf, (ranked >= best - self.tie).argmax(axis=1), NO_SPLIT
        )
        return Choice(figures, cost, score, ranked, average, winner, np.zeros(len(winner), bool))

    def impose(
        self, tables: CountTables, choice: Choice, node: int, column: int, goes_right: np.ndarray
    ) -> bool:
        """Make this two-way split of codes the node's winner, if both sides are large enough."""
        cells = slice(*tables.start[node, column : column + 2])
        code, label = np.divmod(tables.key[cells], 1 << self.rules.class_bits)
        side = goes_right[code].astype(np.int32)
        sides = np.zeros((2, self.rules.n_classes))
        np.add.at(sides, (side, label), tables.weight[cells])
        # A branch for missing values alone must come last.
        if sides.sum(axis=1).min() < self.rules.min_leaf or not code[side == 0].any():
            return False
        figures, at = choice.figures, (node, column)
        figures.branch[cells], figures.n_branches[at], choice.winner[node] = side, 2, column
        figures.gain[at] = (total_bits(sides.sum(axis=0)) - total_bits(sides).sum()) / sides.sum()
        choice.score[at] = figures.gain[at] - choice.search_cost[at]
        choice.imposed[node] = True
        return True

    def branches(
        self, tables: CountTables, figures: Figures, nodes: np.ndarray, columns: np.ndarray
    ) -> Branches:
        return collect(tables, figures, self.rules, self.listed, nodes, columns)

    def rivals(self, tables: CountTables, choice: Choice, nodes: np.ndarray) -> Branches:
        """The first branch of each runner-up split at these nodes, best first."""
        ranked = np.where(choice.figures.large_enough[nodes], choice.score[nodes], -np.inf)
        ranked[np.arange(len(nodes)), choice.winner[nodes]] = -np.inf
        best = np.argsort(-ranked.round(10), axis=1, kind="stable")[:, : self.n_rivals]
        which, rank = (ranked[np.arange(len(nodes))[:, None], best] > -np.inf).nonzero()
        nodes, columns = nodes[which], best[which, rank]
        sizes = choice.figures.n_branches[nodes, columns].astype(np.int64)
        return self.branches(tables, choice.figures, nodes, columns).take(sizes.cumsum() - sizes)

    def _scan(self, tables: CountTables) -> Figures:
        figures = Figures.empty(len(tables.start), len(self.once), len(tables.key))
        most = min(self._most_cells, len(tables.key))
        if len(self._two_way):
            scan_two_way(tables, self._two_way, self.grouped, self.rules, figures, most)
        if len(self._each):
            scan_each(tables, self._each, self.rules, figures)
        if len(self._clusters):
            bits, k = self.rules.class_bits, self.recipe.intervals
            cluster(tables, self._clusters, bits, *self._centres, k, most, figures.branch)
            scan_clusters(tables, self._clusters, self.rules, figures)
        return figures

    def _search_bits(self, figures: Figures, weight: np.ndarray) -> np.ndarray:
        cuts = np.maximum(figures.n_values - 1, 1)
        # Levels with a row or two each can be sorted into the classes perfectly, so cost double.
        per_level = BITS_PER_LEVEL * (1 + figures.n_values / weight[:, None])
        by_level = per_level * (cuts - 1)
        if self.once.any():
            freedom = (self.rules.n_classes - 1) * (figures.n_branches - 2)
            by_level = np.where(self.once, per_level * freedom, by_level)
        return np.where(self.by_threshold, THRESHOLD_BITS * np.log2(1 + np.log2(cuts)), by_level)

    @cached_property
    def _places(self) -> np.ndarray:
        """Each column's place in CLS's order: those named, then the rest."""
        named = dict.fromkeys([*self.recipe.order, *range(len(self.once))])
        return np.argsort(list(named)) + 1

    @cached_property
    def _in_average(self) -> np.ndarray:
        many = self.is_category & (self.codebook.n_codes - 1 >= _MANY_VALUES * self.total_weight)
        return ~many | many.all()

    @cached_property
    def _centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The value that k-means sees for each code, and where each column's codes start."""
        parts = [np.append(0, bins.centres()) if bins else [0.0] for bins in self.codebook.bins]
        return np.concatenate(parts), np.cumsum([0, *map(len, parts)])
