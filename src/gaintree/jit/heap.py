"""A binary heap for kernels. The greatest priority comes first, and of equals the least item."""

from typing import NamedTuple

import numpy as np

from gaintree.jit.arrays import Floats, Integers
from gaintree.jit.kernels import helper, inline


class Heap(NamedTuple):
    priorities: Floats
    items: Integers
    size: Integers  # one

    @classmethod
    def empty(cls, room: int) -> "Heap":
        return cls(np.empty(room), np.empty(room, np.int64), np.zeros(1, np.int64))


@inline
def _precedes(heap: Heap, place: int, priority: float, item: int) -> bool:
    own = heap.priorities[place]
    return own > priority or (own == priority and heap.items[place] < item)


@inline
def _put(heap: Heap, place: int, priority: float, item: int) -> None:
    heap.priorities[place] = priority
    heap.items[place] = item


@helper
def push(heap: Heap, priority: float, item: int) -> None:
    place = heap.size[0]
    heap.size[0] += 1
    while place:
        parent = (place - 1) // 2
        if _precedes(heap, parent, priority, item):
            break
        _put(heap, place, heap.priorities[parent], heap.items[parent])
        place = parent
    _put(heap, place, priority, item)


@helper
def pop(heap: Heap) -> tuple[float, int]:
    first = heap.priorities[0], heap.items[0]
    heap.size[0] -= 1
    size = heap.size[0]
    priority = heap.priorities[size]
    item = heap.items[size]
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _precedes(
            heap, child + 1, heap.priorities[child], heap.items[child]
        ):
            child += 1
        if not _precedes(heap, child, priority, item):
            break
        _put(heap, place, heap.priorities[child], heap.items[child])
        place = child
    _put(heap, place, priority, item)
    return first
