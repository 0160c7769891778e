"""The best upper set of a partial order, by a maximum flow.

Members of positive worth send it up the pairs to those of negative worth. What cannot be sent, and
all that it can reach, is the set. SciPy's flow would spend most of a monotone fit on its set-up.
"""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Integers
from gaintree.jit.kernels import helper, kernel

# Whole units keep the flow exact.
_UNITS = 1 << 29
# In place of the arc by which a search reached a member.
_UNREACHED = -2
_START = -1


class _Network(NamedTuple):
    """Arc 2i runs up pair i, without limit. Arc 2i + 1 takes back what that one carries."""

    supply: Integers  # by member; below 0, its demand
    heads: Integers  # by arc
    carried: Integers  # by pair
    first_arc: Integers  # by member: a linked list of the arcs that leave it
    next_arc: Integers
    reached_by: Integers
    queue: Integers


def best_upper_set(worth: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Marks the smallest set of most worth that holds a pair's upper end with its lower."""
    heads = np.empty(2 * len(lower), np.int64)
    heads[0::2] = upper
    heads[1::2] = lower
    network = _Network(
        supply=np.floor(worth * (_UNITS / max(np.abs(worth).sum(), 1))).astype(np.int64),
        heads=heads,
        carried=np.zeros(len(lower), np.int64),
        first_arc=np.full(len(worth), -1),
        next_arc=np.empty_like(heads),
        reached_by=np.empty(len(worth), np.int64),
        queue=np.empty(len(worth), np.int64),
    )
    _saturate(network)
    return network.reached_by != _UNREACHED


@kernel
def _saturate(network: _Network) -> None:
    supply = network.supply
    heads = network.heads
    for arc in range(len(heads)):
        tail = heads[arc ^ 1]
        network.next_arc[arc] = network.first_arc[tail]
        network.first_arc[tail] = arc
    # Most of the flow needs only one arc.
    for pair in range(len(network.carried)):
        sent = max(min(supply[heads[2 * pair + 1]], -supply[heads[2 * pair]]), 0)
        network.carried[pair] = sent
        supply[heads[2 * pair + 1]] -= sent
        supply[heads[2 * pair]] += sent
    has_sent = True
    while has_sent:
        has_sent = False
        for place in range(_search(network)):
            if supply[network.queue[place]] < 0:
                has_sent |= _send_to(network.queue[place], network) > 0


@helper
def _search(network: _Network) -> int:
    """Breadth first, from every member with supply. Returns how many are in the queue."""
    n_found = 0
    for member in range(len(network.supply)):
        network.reached_by[member] = _UNREACHED
        if network.supply[member] > 0:
            network.reached_by[member] = _START
            network.queue[n_found] = member
            n_found += 1
    n_done = 0
    while n_done < n_found:
        arc = network.first_arc[network.queue[n_done]]
        n_done += 1
        while arc >= 0:
            head = network.heads[arc]
            is_open = arc % 2 == 0 or network.carried[arc // 2] > 0
            if is_open and network.reached_by[head] == _UNREACHED:
                network.reached_by[head] = arc
                network.queue[n_found] = head
                n_found += 1
            arc = network.next_arc[arc]
    return n_found


@helper
def _send_to(end: int, network: _Network) -> int:
    """As much as the path that the search found can still carry."""
    sent = -network.supply[end]
    member = end
    while network.reached_by[member] != _START:
        arc = network.reached_by[member]
        if arc % 2:
            sent = min(sent, network.carried[arc // 2])
        member = network.heads[arc ^ 1]
    sent = min(sent, network.supply[member])
    network.supply[member] -= sent
    network.supply[end] += sent
    member = end
    while network.reached_by[member] != _START:
        arc = network.reached_by[member]
        network.carried[arc // 2] += -sent if arc % 2 else sent
        member = network.heads[arc ^ 1]
    return sent
