"""Finds each column's best split in two: a threshold, or two groups of categories."""

import numpy as np

from gaintree.jit import helper, kernel, reinterpret
from gaintree.learn.figures import LEARN, OWN_BRANCH, SHARE, WEIGHT_SLACK, Figures, ScanRules
from gaintree.learn.grouping import Reordered, next_largest, order_by_rate
from gaintree.learn.information import GAIN_TIE, w_log_w
from gaintree.learn.tables import CountTables

_CHUNK = 256
_CLASSES_TRIED = 4
# Rows of the per-class scratch.
_NODE, _MISSING, _LEFT, _BOTH, _TERM = range(5)


def scan_two_way(
    tables: CountTables,
    columns: np.ndarray,
    grouped: np.ndarray,
    rules: ScanRules,
    figures: Figures,
    most_cells: int,
) -> None:
    """`grouped` says, by column, that the codes have no order. None has over `most_cells` cells."""
    _scan(
        tables, columns, grouped, rules, figures,
        np.empty((5, rules.n_classes)), np.zeros((4, _CHUNK)), np.zeros(_CHUNK + 1, np.int32),
        Reordered.empty(most_cells),
    )  # fmt: skip


@helper
def _best_cut(
    key: np.ndarray,
    weight: np.ndarray,
    rules: ScanRules,
    missing_side: int,
    least: float,
    by_class: np.ndarray,
    buffer: np.ndarray,
    ends: np.ndarray,
) -> tuple[float, int, float, int]:
    """The cut of these ordered cells that leaves the fewest bits; the first of equals.

    Missing rows are on side 0, side 1 or neither. Returns the bits, the number of cells on the
    left (0 when no cut is admissible), the weight there, and how many cuts were admissible.
    """
    left, both, term = by_class[_LEFT], by_class[_BOTH], by_class[_TERM]
    left_weight = total = terms = 0.0
    for label in range(rules.n_classes):
        absent = by_class[_MISSING, label]
        left[label] = absent if missing_side == 0 else 0.0
        both[label] = by_class[_NODE, label] - (absent if missing_side > 1 else 0.0)
        if both[label]:
            term[label] = w_log_w(left[label]) + w_log_w(both[label] - left[label])
            terms += term[label]
        left_weight += left[label]
        total += both[label]
    best, best_cut, best_weight, n_tried = np.inf, 0, 0.0, 0
    mask, tie = np.uint32((1 << rules.class_bits) - 1), GAIN_TIE * total
    inner, of_class, reached, bits = buffer[0], buffer[1], buffer[2], buffer[3]
    # Four short loops, two of which vectorise, are much faster than one long one.
    for chunk in range(0, len(key), _CHUNK):
        keys, weights = key[chunk:], weight[chunk:]
        size = np.uint64(min(_CHUNK, len(keys)))
        for cell in range(size):
            moved = np.uint32(keys[cell]) & mask
            left[moved] = inner[cell] = left[moved] + weights[cell]
            of_class[cell] = both[moved]
            left_weight = reached[cell] = left_weight + weights[cell]
            ends[cell] = keys[cell]
        ends[size] = keys[size] if len(keys) > _CHUNK else -1
        for cell in range(np.uint64((np.int64(size) + 7) // 8 * 8)):
            inner[cell] = w_log_w(inner[cell]) + w_log_w(of_class[cell] - inner[cell])
            so_far = reached[cell]
            admissible = np.uint32(ends[cell] ^ ends[cell + np.uint64(1)]) > mask
            admissible &= (so_far >= least) & (total - so_far >= least) & (cell < size)
            outer = w_log_w(so_far) + w_log_w(total - so_far)
            bits[cell] = outer if admissible else np.inf
            n_tried += admissible
        for cell in range(size):
            moved = np.uint32(keys[cell]) & mask
            terms += inner[cell] - term[moved]
            term[moved] = inner[cell]
            bits[cell] -= terms
        lowest = reinterpret(np.inf, np.int64)
        for cell in range(size):  # positive floats order as their bits do
            lowest = min(lowest, reinterpret(abs(bits[cell]), np.int64))
        if reinterpret(lowest, np.float64) < best - tie:
            best, at = reinterpret(lowest, np.float64), np.uint64(0)
            while bits[at] > best + tie:
                at += np.uint64(1)
            best_cut, best_weight = chunk + int(np.int64(at)) + 1, reached[at]
    return best, best_cut, best_weight, n_tried


@kernel
def _scan(
    tables: CountTables,
    columns: np.ndarray,
    grouped: np.ndarray,
    rules: ScanRules,
    figures: Figures,
    by_class: np.ndarray,
    buffer: np.ndarray,
    ends: np.ndarray,
    moved: Reordered,
) -> None:
    mask = (1 << rules.class_bits) - 1
    for node in range(len(tables.start)):
        total, n_present = 0.0, 0
        for column in columns:
            first, stop = tables.start[node, column], tables.start[node, column + 1]
            if first == stop:
                continue
            if not total:
                for label in range(rules.n_classes):
                    by_class[_NODE, label] = 0.0
                for cell in range(first, stop):
                    n_present += by_class[_NODE, tables.key[cell] & mask] == 0
                    by_class[_NODE, tables.key[cell] & mask] += tables.weight[cell]
                    total += tables.weight[cell]
            for label in range(rules.n_classes):
                by_class[_MISSING, label] = 0.0
            start, absent, absent_terms = first, 0.0, 0.0
            while start < stop and tables.key[start] <= mask:
                by_class[_MISSING, tables.key[start]] = tables.weight[start]
                absent += tables.weight[start]
                absent_terms += w_log_w(tables.weight[start])
                start += 1
            key, weight = tables.key[start:stop], tables.weight[start:stop]
            branch = figures.branch[start:stop]
            n_values = int(start < stop)
            for cell in range(np.uint64(max(len(key) - 1, 0))):
                n_values += (key[cell] ^ key[cell + np.uint64(1)]) > mask
            figures.n_values[node, column] = n_values
            learns = absent > 0 and rules.missing_policy == LEARN
            apart = absent > 0 and rules.missing_policy == OWN_BRANCH
            if n_values + (learns or apart) < 2:
                continue
            least = rules.min_leaf
            if not grouped[column]:
                least = max(least, min(25.0, rules.side_share * (total - absent)))
            least = max(least - WEIGHT_SLACK, WEIGHT_SLACK)

            best, best_weight, missing_side, leading = np.inf, 0.0, -1, np.int64(-1)
            reorders = grouped[column] and n_values > 2
            for _ in range(min(n_present, _CLASSES_TRIED) if reorders and n_present > 2 else 1):
                ordered_key, ordered_weight = key, weight
                if reorders:
                    leading = next_largest(by_class[_NODE], leading)
                    prior = by_class[_NODE, leading] / total
                    order_by_rate(key, weight, rules.class_bits, leading, prior, moved)
                    ordered_key, ordered_weight = moved.key[: len(key)], moved.weight
                for side in range(0 if learns else 2, 2 if learns else 3):
                    bits, cut, left, n_tried = _best_cut(
                        ordered_key, ordered_weight, rules, side, least, by_class, buffer, ends
                    )
                    figures.n_tried[node, column] += n_tried
                    if bits < best - GAIN_TIE * total:
                        best, best_weight, missing_side = bits, left, side
                        if reorders:
                            for cell in range(len(key)):
                                branch[moved.origin[cell]] = cell >= cut
                        else:
                            for cell in range(len(key)):
                                branch[cell] = cell >= cut
            known_bits, node_bits = w_log_w(total - absent), w_log_w(total)
            for label in range(rules.n_classes):
                if by_class[_NODE, label]:
                    known_bits -= w_log_w(by_class[_NODE, label] - by_class[_MISSING, label])
                    node_bits -= w_log_w(by_class[_NODE, label])
            if best == np.inf:
                if not (apart and min(absent, total - absent) >= least):
                    continue
                best, best_weight = known_bits, total - absent
                for cell in range(len(key)):
                    branch[cell] = 0

            n_known = 1 + (best_weight < total - absent * (missing_side != 0) - WEIGHT_SLACK / 2)
            if not learns:
                missing_side = n_known if apart else -1
            for cell in range(first, start):
                figures.branch[cell] = missing_side
            before = known_bits if rules.missing_policy == SHARE else node_bits
            after = best + (w_log_w(absent) - absent_terms if apart else 0.0)
            aside = 0.0 if learns else absent
            parts = w_log_w(best_weight) + w_log_w(total - aside - best_weight) + w_log_w(aside)
            figures.gain[node, column] = (before - after) / total
            figures.split_info[node, column] = (w_log_w(total) - parts) / total
            figures.n_known_branches[node, column] = n_known
            figures.n_branches[node, column] = 2 if learns else n_known + apart
            figures.large_enough[node, column] = 1
