"""Runs kernels side by side. Pools are made per call, so forking is safe."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a thread costs about as much as a kernel spends on this many cells.
CELLS_PER_THREAD = 250_000


def thread_count(asked: int | None) -> int:
    if asked:
        return asked
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    if threads <= 1 or len(items) <= 1:
        return [work(item) for item in items]
    pool = ThreadPoolExecutor(min(threads, len(items)))
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def row_slices(n_rows: int, cells_per_row: int, threads: int) -> list[tuple[int, int]]:
    """Even (start, stop) slices: one per thread, or fewer when the work is small."""
    parts = max(1, min(threads, n_rows * cells_per_row // CELLS_PER_THREAD))
    return [(n_rows * part // parts, n_rows * (part + 1) // parts) for part in range(parts)]
