"""Looks two tests ahead where no single test gains much, so that XOR and its kin are learned."""

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.choice import Choice, Chooser
from gaintree.learn.counting import N_GROUPS
from gaintree.learn.information import GAIN_TIE, total_bits
from gaintree.learn.tables import CountTables

if TYPE_CHECKING:
    from gaintree.learn.counting import Places
    from gaintree.learn.rows import Rows

# A node is searched when its best split scores under this many bits and this share of its own,
_WEAK_BITS, _WEAK_SHARE = 12.0, 0.1
# and it is large: a search costs ten counts, and a pair must show many bits to be believed.
_LEAST_SHARE, _LEAST_BITS = 1 / 12, 11.0
# Pairs are tried among this many columns: the more, the lighter the table.
_FEWEST_COLUMNS, _MOST_COLUMNS, _PAIR_VISITS = 24, 64, 20_000_000
# Noise gains 0.72 bits per degree of freedom on average; the rest is a margin.
_BITS_PER_FREEDOM = 1.1
_BITS_PER_DOUBLING = 1.5


def look_ahead(
    rows: "Rows", chooser: Chooser, places: "Places", tables: CountTables, counts: np.ndarray,
    choice: Choice,
) -> dict[int, int]:  # fmt: skip
    """Change the choice at weak nodes where a pair of columns gains. Returns the second columns."""
    weight, bits = counts.sum(axis=1), total_bits(counts)
    large = (weight >= _LEAST_SHARE * chooser.total_weight) & (
        bits >= _LEAST_BITS + 4 * math.log2(len(chooser.once))
    )
    if not large.any():
        return {}
    weak = large & (choice.ranked.max(axis=1) * weight < np.minimum(_WEAK_BITS, _WEAK_SHARE * bits))
    partners = {}
    for node in weak.nonzero()[0].tolist():
        search = _PairSearch(rows, chooser, places.take(slice(node, node + 1)), tables, node)
        pair = search.best_pair(choice, counts[node])
        if pair and search.adopt(pair, choice, counts[node]):
            partners[node] = pair[0] + pair[1] - int(choice.winner[node])
    return partners


@kernel
def _group_codes(
    tables: CountTables, node: int, class_bits: int, first_code: np.ndarray, groups: np.ndarray
) -> None:
    """A group for every code: its rank in a column of few values, else its quartile at the node."""
    for column in range(len(first_code) - 1):
        cells = range(tables.start[node, column], tables.start[node, column + 1])
        total, n_values, previous = 0.0, 0, -1
        for cell in cells:
            total += tables.weight[cell]
            n_values += tables.key[cell] >> class_bits != previous
            previous = tables.key[cell] >> class_bits
        reached, before, rank, previous = 0.0, 0.0, -1, -1
        for cell in cells:
            code = tables.key[cell] >> class_bits
            if code != previous:
                before, rank, previous = reached, rank + 1, code
            reached += tables.weight[cell]
            quartile = min(int((before + reached) / 2 / total * N_GROUPS), N_GROUPS - 1)
            groups[first_code[column] + code] = rank if n_values <= N_GROUPS else quartile


class _PairSearch:
    def __init__(
        self, rows: "Rows", chooser: Chooser, place: "Places", tables: CountTables, node: int
    ) -> None:
        self.rows, self.chooser, self.place, self.tables, self.node = (
            rows,
            chooser,
            place,
            tables,
            node,
        )
        codebook = chooser.codebook
        self.groups = np.zeros(codebook.first_code[-1], np.uint8)
        _group_codes(tables, node, codebook.class_bits, codebook.first_code, self.groups)

    def best_pair(self, choice: Choice, counts: np.ndarray) -> tuple[int, int] | None:
        figures, weight = choice.figures, counts.sum()
        most = int(np.sqrt(2 * _PAIR_VISITS / self.chooser.total_weight))
        varying = figures.large_enough[self.node].nonzero()[0]
        by_score = np.argsort(-choice.score[self.node, varying].round(10), kind="stable")
        columns = np.sort(varying[by_score[: min(max(most, _FEWEST_COLUMNS), _MOST_COLUMNS)]])
        if len(columns) < 2:
            return None
        first, second = (columns[:, None] < columns).nonzero()
        joint = self.rows.count_pairs(self.place, columns, self.groups, fine=False)[
            first, :, second
        ]
        sizes = joint.reshape(len(first), N_GROUPS**2, -1) @ np.ones(len(counts))
        bits = total_bits(counts) - total_bits(joint).sum(axis=(1, 2))
        # What the two columns gain apart, the greedy search would find by itself.
        alone = figures.gain[self.node, columns] * weight
        freedom = ((sizes > 0).sum(axis=1) - 1) * (np.count_nonzero(counts) - 1)
        score = bits - alone[first] - alone[second] - _BITS_PER_FREEDOM * freedom
        score -= _BITS_PER_DOUBLING * np.log2(2 * len(first))
        best = int((score >= score.max() - GAIN_TIE * weight).argmax())
        if score[best] <= max(choice.ranked[self.node].max() * weight, 0):
            return None
        return int(columns[first[best]]), int(columns[second[best]])

    def adopt(self, pair: tuple[int, int], choice: Choice, counts: np.ndarray) -> bool:
        """Make the winner the split of either column that leaves least once the other is known."""
        weight = counts.sum()
        bits, column, goes_right = self._best_split(*pair)
        other = self._best_split(*pair[::-1])
        if other[0] < bits - GAIN_TIE * weight:
            bits, column, goes_right = other
        return bits < np.inf and self.chooser.impose(
            self.tables, choice, self.node, column, goes_right
        )

    def _best_split(self, column: int, partner: int) -> tuple[float, int, np.ndarray]:
        """The bits left, the column, and which of its codes go to the second branch."""
        pair = np.array([column, partner])
        joint = self.rows.count_pairs(self.place, pair, self.groups, fine=True)[0, :, 1]
        codes, present = np.arange(len(joint)), joint.sum(axis=(1, 2)) > 0
        if self.chooser.grouped[column]:
            group = self.groups[self.chooser.codebook.first_code[column] + codes]
            sides = np.array(list(itertools.product([False, True], repeat=N_GROUPS)))[:, group]
            # The first branch must hold a known value, as it does in every other split.
            sides = sides[~sides[:, 1 + present[1:].argmax()]]
            right = np.tensordot(sides, joint, 1)
        else:
            cuts = 1 + present[1:].nonzero()[0]
            sides = cuts[:, None] < codes
            right = joint.sum(axis=0) - joint.cumsum(axis=0)[cuts]
        halves = np.stack([joint.sum(axis=0) - right, right])
        bits = total_bits(halves).sum(axis=(0, 2))
        bits[(halves.sum(axis=(2, 3)) < self.chooser.recipe.min_leaf).any(axis=0)] = np.inf
        best = int((bits <= bits.min() + GAIN_TIE * joint.sum()).argmax())
        return float(bits[best]), column, sides[best]
