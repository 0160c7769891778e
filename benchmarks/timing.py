"""Side-by-side timing, and tables of the results."""

import ctypes
import gc
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from gaintree.display import aligned

# A contender this many times slower than the fastest is not timed again.
_HOPELESS = 8


def race(runs: Mapping[str, Callable[[], Any]], seconds: float = 2.0) -> dict[str, float]:
    """The median time of each, taking turns for at least three rounds after one to warm up."""
    first = {name: once(run) for name, run in runs.items()}
    cutoff = max(1.0, _HOPELESS * sorted(first.values())[min(1, len(first) - 1)])
    times: dict[str, list[float]] = {name: [] for name in runs if first[name] < cutoff}
    deadline, rounds = time.perf_counter() + seconds, 0
    while rounds < 3 or time.perf_counter() < deadline:
        for name, taken in times.items():
            # The peers' idle threads spin for a moment, which would slow whoever ran next.
            time.sleep(0.02)
            batch = [once(runs[name]) for _ in range(max(1, min(50, int(0.02 / first[name]))))]
            taken.append(statistics.median(batch))
        rounds += 1
    return first | {name: statistics.median(taken) for name, taken in times.items()}


def once(run: Callable[[], Any]) -> float:
    gc.disable()
    start = time.perf_counter()
    run()
    taken = time.perf_counter() - start
    gc.enable()
    return taken


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3), ("µs", 1e6)):
        if seconds * scale >= 1 or unit == "µs":
            return f"{seconds * scale:.3g} {unit}"
    raise AssertionError


def versus(times: Mapping[str, float]) -> list[str]:
    """Our time, the fastest peer and its time, and the ratio."""
    peer = min((name for name in times if name != "gaintree"), key=times.__getitem__)
    ratio = times[peer] / times["gaintree"]
    return [duration(times["gaintree"]), f"{peer} {duration(times[peer])}", f"{ratio:.1f}x"]


def print_table(rows: Sequence[Sequence[str]]) -> None:
    print(*aligned(rows), sep="\n", end="\n\n", flush=True)


def peak_memory(run: Callable[[], Any]) -> tuple[Any, int]:
    """The result, and the most bytes that were resident beyond those at the start. Linux only."""

    def resident(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split(field)[1].split()[0])

    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # or memory freed earlier would be used again, unseen
    Path("/proc/self/clear_refs").write_text("5")
    before = resident("VmRSS:")
    result = run()
    return result, resident("VmHWM:") - before
