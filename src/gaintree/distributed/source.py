"""The parts of a table, and how work is done on each: here in threads, or elsewhere."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from gaintree import progress
from gaintree.threads import thread_count

Result = TypeVar("Result")

# Each thread holds a batch, and Polars reads one batch with several threads of its own.
_MOST_THREADS = 4


@dataclass
class Source:
    """Parts that this process reads, a few at a time."""

    parts: Sequence[Any]
    sizes: Sequence[int]  # in proportion to the parts' rows, as far as is known
    threads: int | None = None

    def map(self, work: Callable[[Any, int], Result], stage: str) -> Iterator[Result]:
        """`work(part, number)` for each part, in order."""
        return self.map_over(self.parts, work, stage)

    def map_over(
        self, items: Sequence[Any], work: Callable[[Any, int], Result], stage: str
    ) -> Iterator[Result]:
        threads = min(thread_count(self.threads), _MOST_THREADS)
        return watched(_in_order(work, items, threads), len(items), stage)


def watched(results: Iterable[Result], count: int, stage: str) -> Iterator[Result]:
    progress.advance(stage, 0)
    for done, result in enumerate(results, 1):
        progress.advance(stage, done / count)
        yield result


def _in_order(
    work: Callable[[Any, int], Result], items: Sequence[Any], threads: int
) -> Iterator[Result]:
    """Works only a little ahead of the consumer, so that results do not pile up."""
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future[Result]] = deque()
    try:
        for number, item in enumerate(items):
            ahead.append(pool.submit(work, item, number))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
