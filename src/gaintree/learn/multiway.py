"""Measures splits with a branch for each value, or for each k-means cluster of values."""

import numpy as np

from gaintree.jit import kernel
from gaintree.learn.figures import LEARN, OWN_BRANCH, SHARE, WEIGHT_SLACK, Figures, ScanRules
from gaintree.learn.information import GAIN_TIE, w_log_w
from gaintree.learn.tables import CountTables


def scan_each(tables: CountTables, columns: np.ndarray, rules: ScanRules, figures: Figures) -> None:
    _measure(tables, columns, False, rules, figures, np.zeros((3, rules.n_classes)))


def scan_clusters(
    tables: CountTables, columns: np.ndarray, rules: ScanRules, figures: Figures
) -> None:
    """For columns whose known cells `k_means.cluster` has given their branches."""
    _measure(tables, columns, True, rules, figures, np.zeros((3, rules.n_classes)))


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
