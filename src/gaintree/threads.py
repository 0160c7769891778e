"""Runs kernels side by side. Pools are made per call, so forking is safe."""

import math
import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting a thread costs about as much as a kernel spends on this many cells.
CELLS_PER_THREAD = 250_000
_WAKE_SECONDS = 0.1
# joblib gives each worker process its share of the cores in the first, and obeys the second.
_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "LOKY_MAX_CPU_COUNT")
# The files that hold a quota and its period, by controller. That of cgroup v2 has no name.
_QUOTA_FILES = {"": ("cpu.max",), "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}


def thread_count(asked: int | None) -> int:
    """The threads asked for, or else the cores that this process is allowed to keep busy."""
    if asked:
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1, _cpu_quota()]
    for variable in _LIMIT_VARIABLES:
        limit = os.environ.get(variable, "").partition(",")[0]
        limits.append(int(limit) if limit.isdecimal() else 0)
    return min(filter(None, limits))


@cache
def _cpu_quota(mount: str = "/sys/fs/cgroup", membership: str = "/proc/self/cgroup") -> int:
    """The least quota of this process's cgroup and those above it, rounded up; 0 if none."""
    groups = _own_cgroups(membership)
    quotas = []
    for controller, files in _QUOTA_FILES.items():
        group = Path(groups.get(controller, "/").lstrip("/"))
        for level in (group, *group.parents):
            quotas.append(_read_quota(Path(mount, controller, level), files))
    return min(filter(None, quotas), default=0)


def _own_cgroups(membership: str) -> dict[str, str]:
    """The path of this process's cgroup under each controller."""
    groups = {}
    with suppress(OSError, ValueError):
        for line in Path(membership).read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for controller in controllers.split(","):
                groups[controller] = path
    return groups


def _read_quota(folder: Path, files: Sequence[str]) -> int:
    """0 for no limit, which is written as max or -1, and for a group that a container hides."""
    try:
        quota, period = " ".join((folder / file).read_text() for file in files).split()
        return max(0, math.ceil(int(quota) / int(period)))
    except (OSError, ValueError):
        return 0


def map_threads(
    work: Callable[[Item], Result], items: Sequence[Item], threads: int
) -> list[Result]:
    if threads <= 1 or len(items) <= 1:
        return [work(item) for item in items]
    results: list[Any] = [None] * len(items)
    failures: list[Any] = []
    waiting = list(enumerate(items))[::-1]

    def serve() -> None:
        with suppress(IndexError):
            while not failures:
                place, item = waiting.pop()
                try:
                    results[place] = work(item)
                except BaseException as failure:
                    failures.append((place, failure))

    # The calling thread works too. A pool would cost more than a small table's whole fit.
    others = [
        threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(items)) - 1)
    ]
    try:
        for thread in others:
            thread.start()
        serve()
        for thread in others:
            # Once Polars is loaded, Ctrl-C does not end a wait that has no time limit.
            while thread.is_alive() and all(isinstance(each, Exception) for _, each in failures):
                thread.join(_WAKE_SECONDS)
    finally:
        waiting.clear()
    if failures:
        raise min(failures, key=lambda pair: pair[0])[1]
    return results


def row_slices(n_rows: int, cells_per_row: int, threads: int) -> list[tuple[int, int]]:
    """Even (start, stop) slices: one per thread, or fewer when the work is small."""
    parts = max(1, min(threads, n_rows * cells_per_row // CELLS_PER_THREAD))
    return [(n_rows * part // parts, n_rows * (part + 1) // parts) for part in range(parts)]


def dot(one: Any, other: Any) -> float:
    """For vectors as long as a table. `@` would leave the threads of BLAS spinning on our cores."""
    return float((one * other).sum())
