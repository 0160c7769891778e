"""Measures splits with a branch for each value, or for each k-means cluster of values."""

import numpy as np

from gaintree.jit import helper, kernel
from gaintree.learn.figures import LEARN, OWN_BRANCH, SHARE, WEIGHT_SLACK, Figures, ScanRules
from gaintree.learn.information import GAIN_TIE, w_log_w
from gaintree.learn.tables import CountTables


def scan_each(tables: CountTables, columns: np.ndarray, rules: ScanRules, figures: Figures) -> None:
    _measure(tables, columns, False, rules, figures, np.zeros((3, rules.n_classes)))


def scan_clusters(
    tables: CountTables,
    columns: np.ndarray,
    rules: ScanRules,
    figures: Figures,
    centres: tuple[np.ndarray, np.ndarray],
    n_clusters: int,
    most_cells: int,
) -> None:
    """`centres` is the value of every code, and where each column's codes start in it."""
    _cluster(
        tables, columns, rules.class_bits, *centres, figures.branch,
        np.empty((4, most_cells + 1)), np.empty((n_clusters, most_cells + 1), np.int32),
    )  # fmt: skip
    _measure(tables, columns, True, rules, figures, np.zeros((3, rules.n_classes)))


@helper
def _last_cluster(
    sums: np.ndarray, earlier: np.ndarray, low: int, high: int, stop: int
) -> tuple[float, int]:
    """Where, from low to high, the last cluster of the first `stop` values should start.

    The squared error is least where the sum over clusters of (sum of x)^2 / weight is greatest.
    """
    mass, moment = sums[0], sums[1]
    all_mass, all_moment = mass[stop], moment[stop]
    best, best_start = -1.0, np.uint64(low)
    for start in range(np.uint64(low), np.uint64(high + 1)):
        spread = earlier[start] + (all_moment - moment[start]) ** 2 / (all_mass - mass[start])
        better = spread > best * (1 + 1e-12)
        best_start = start if better else best_start
        best = spread if better else best
    return best, np.int64(best_start)  # type: ignore[return-value]


@kernel
def _cluster(
    tables: CountTables,
    columns: np.ndarray,
    class_bits: int,
    centres: np.ndarray,
    centre_start: np.ndarray,
    branch: np.ndarray,
    sums: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Give each known cell its cluster in the exact one-dimensional k-means optimum."""
    mass, moment = sums[0], sums[1]
    for node in range(len(tables.start)):
        for column in columns:
            first, stop = tables.start[node, column], tables.start[node, column + 1]
            while first < stop and tables.key[first] >> class_bits == 0:
                first += 1
            if first == stop:
                continue
            values = centres[centre_start[column] :]
            middle = values[tables.key[(first + stop) // 2] >> class_bits]
            n, previous, all_mass, all_moment = np.uint64(0), 0, 0.0, 0.0
            mass[0] = moment[0] = 0.0
            for cell in range(np.uint64(first), np.uint64(stop)):
                code = tables.key[cell] >> class_bits
                n += np.uint64(code != previous)
                previous = code
                all_mass += tables.weight[cell]
                all_moment += tables.weight[cell] * (values[np.uint64(code)] - middle)
                mass[n], moment[n], branch[cell] = all_mass, all_moment, np.int64(n) - 1
            n_values, k = np.int64(n), len(starts)
            if n_values <= k:
                continue
            for end in range(np.uint64(1), np.uint64(n_values + 1)):
                sums[2, end] = moment[end] ** 2 / mass[end]
            for layer in range(1, k):
                earlier, now, start = sums[3 - layer % 2], sums[2 + layer % 2], starts[layer]
                # The best start never falls as the end rises, so halving strides bound the search.
                base = n_values - 1 if layer == k - 1 else layer
                span = n_values - (k - 1 - layer) - base
                stride = 1
                while stride * 2 <= span:
                    stride *= 2
                while stride:
                    for offset in range(stride, span + 1, 2 * stride):
                        end = base + offset
                        low = start[end - stride] if offset > stride else layer
                        high = start[end + stride] if offset + stride <= span else end - 1
                        now[end], start[end] = _last_cluster(
                            sums, earlier, low, max(low, min(high, end - 1)), end
                        )
                    stride //= 2
            layer = k - 1
            boundary = starts[layer, n_values]
            for cell in range(stop - 1, first - 1, -1):
                if branch[cell] < boundary:
                    layer -= 1
                    boundary = starts[layer, boundary] if layer else 0
                branch[cell] = layer


@kernel
def _measure(
    tables: CountTables,
    columns: np.ndarray,
    clustered: bool,
    rules: ScanRules,
    figures: Figures,
    by_class: np.ndarray,
) -> None:
    mask = (1 << rules.class_bits) - 1
    in_branch, known, missing = by_class[0], by_class[1], by_class[2]
    least = rules.min_leaf - WEIGHT_SLACK
    for node in range(len(tables.start)):
        for column in columns:
            first, stop = tables.start[node, column], tables.start[node, column + 1]
            if first == stop:
                continue
            start, absent, absent_bits = first, 0.0, 0.0
            while start < stop and tables.key[start] <= mask:
                missing[tables.key[start]] = tables.weight[start]
                absent += tables.weight[start]
                absent_bits -= w_log_w(tables.weight[start])
                start += 1
            absent_bits += w_log_w(absent)
            learns = absent > 0 and rules.missing_policy == LEARN

            n_known = n_large = host = 0
            after = parts = total = host_weight = 0.0
            joining = np.inf  # the bits that missing rows add to the branch that suits them best
            cell = start
            while cell < stop:
                opening, mass = cell, 0.0
                group = figures.branch[cell] if clustered else tables.key[cell] | mask
                while cell < stop and group == (
                    figures.branch[cell] if clustered else tables.key[cell] | mask
                ):
                    in_branch[tables.key[cell] & mask] += tables.weight[cell]
                    mass += tables.weight[cell]
                    figures.branch[cell] = n_known
                    cell += 1
                if learns:
                    added = w_log_w(mass + absent) - w_log_w(mass)
                    for each in range(first, start):
                        there = in_branch[tables.key[each]]
                        added -= w_log_w(there + tables.weight[each]) - w_log_w(there)
                    if added < joining - GAIN_TIE * absent:
                        joining, host, host_weight = added, n_known, mass
                many = cell - opening > rules.n_classes
                for each in range(rules.n_classes if many else cell - opening):
                    label = each if many else tables.key[opening + each] & mask
                    after -= w_log_w(in_branch[label])
                    known[label] += in_branch[label]
                    in_branch[label] = 0.0
                parts += w_log_w(mass)
                total += mass
                n_known += 1
                n_large += mass >= least
            after += parts

            shared = rules.missing_policy == SHARE
            before = w_log_w(total if shared else total + absent)
            for label in range(rules.n_classes):
                if known[label] or missing[label]:
                    before -= w_log_w(known[label] + (0.0 if shared else missing[label]))
                    known[label] = missing[label] = 0.0
            total += absent
            apart = absent > 0 and (rules.missing_policy == OWN_BRANCH or (learns and n_known < 2))
            if apart:
                after, host = after + absent_bits, n_known
                n_large += absent >= least
            if learns and not apart:
                after += joining
                parts += w_log_w(host_weight + absent) - w_log_w(host_weight)
                n_large += host_weight < least <= host_weight + absent
            else:
                parts += w_log_w(absent)
            for cell in range(first, start):
                figures.branch[cell] = -1 if shared else host
            figures.n_values[node, column] = n_known
            if n_known + apart >= 2:
                figures.gain[node, column] = (before - after) / total
                figures.split_info[node, column] = (w_log_w(total) - parts) / total
                figures.n_known_branches[node, column] = n_known
                figures.n_branches[node, column] = n_known + apart
                figures.large_enough[node, column] = n_large >= 2
