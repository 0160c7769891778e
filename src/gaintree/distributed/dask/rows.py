"""A binned table whose parts stay on a cluster's workers. Only histograms and small nodes move."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gaintree.distributed.batched import Streamed
from gaintree.distributed.binning import BinnedPart, no_rows
from gaintree.distributed.dask import shards
from gaintree.distributed.dask.frames import ClusterSource
from gaintree.distributed.dask.tasks import Call
from gaintree.evaluation.folds import Fold
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows, concatenated
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.nodes import Nodes
from gaintree.learn.growing.row_store import NO_ROWS, Task
from gaintree.learn.growing.subtree import Subtree
from gaintree.learn.parameters import Setup, Target
from gaintree.learn.targets.statistics import Summary, weights_in

Result = TypeVar("Result")
log = logging.getLogger("gaintree.cluster")

# The most values in one round's histograms. A wider level takes several rounds.
ROUND_VALUES = 3_000_000
# The most codes that one worker gathers to finish a subtree.
SUBTREE_BYTES = 256 << 20
# Enough subtrees for each thread to keep all of them busy to the end.
_SUBTREES_PER_THREAD = 3
# Moving a node's rows costs about as much as this many rounds.
_ROUNDS_PER_MOVE = 4
# Histograms are added on the workers, this many at a time.
_FAN_IN = 8


class RemoteSpan(NamedTuple):
    states: list[Any]  # for each part, a future of the spans of one level's nodes
    place: int  # this node's, among those
    size: int  # rows, going by the weight


@dataclass
class ClusterRows:
    """A `RowStore` whose methods each run on every part. The spans of one call share a level."""

    client: Any
    parts: list[Any]  # futures of BinnedPart
    states: list[Any]  # futures of each part's training rows
    empty: BinnedRows

    def _on_parts(self, states: list[Any], work: Callable[..., Any], *arguments: Any) -> list[Any]:
        return Call(work, *arguments).on_each(self.client, self.parts, states)

    def _gathered(self, states: list[Any], work: Callable[..., Any], *arguments: Any) -> list[Any]:
        return self.client.gather(self._on_parts(states, work, *arguments))

    @cached_property
    def _summary(self) -> Summary:
        return Summary.combined(self._gathered(self.states, shards.summary))

    def summary(self) -> Summary:
        return self._summary

    def root(self, in_fractions: bool) -> RemoteSpan:
        states = self._on_parts(self.states, shards.root, in_fractions)
        return RemoteSpan(states, 0, self._summary.n_rows)

    def is_large(self, bins: Bins, target: Target, span: RemoteSpan, depth_left: int) -> bool:
        most = min(
            SUBTREE_BYTES // self.empty.codes.shape[1], self._summary.n_rows // self._n_subtrees
        )
        return span.size > most or (depth_left <= _ROUNDS_PER_MOVE and span.size > most // 16)

    @cached_property
    def _n_subtrees(self) -> int:
        return _SUBTREES_PER_THREAD * max(1, sum(self.client.nthreads().values()))

    def at_hand(self, span: RemoteSpan) -> tuple[BinnedRows, np.ndarray]:
        return self.empty, NO_ROWS

    def totals(self, target: Target, span: RemoteSpan) -> np.ndarray:
        return np.sum(self._gathered(span.states, shards.totals, target, span.place), axis=0)

    def histograms(self, bins: Bins, target: Target, spans: list[RemoteSpan]) -> list[np.ndarray]:
        n_values = len(bins.tops) * int(target.n_channels)
        result = []
        for first in range(0, len(spans), step := ROUND_VALUES // n_values + 1):
            places = [span.place for span in spans[first : first + step]]
            futures = self._on_parts(spans[0].states, shards.histograms, bins, target, places)
            add = Call(shards.add)
            while len(futures) > _FAN_IN:
                futures = [
                    add.on(self.client, *futures[at : at + _FAN_IN])
                    for at in range(0, len(futures), _FAN_IN)
                ]
            result += list(shards.add(*self.client.gather(futures)))
            log.info(
                "A round counted %d nodes, in %d bytes from each part",
                len(places),
                8 * n_values * len(places),
            )
        return result

    def partition(self, setup: Setup, tree: Nodes, tasks: list[Task]) -> list[list[RemoteSpan]]:
        if not tasks:
            return []
        places = {task.node: task.span.place for task in tasks}
        states = self._on_parts(
            tasks[0].span.states, shards.partition, setup, tree.resized(), places
        )
        rows = weights_in(tree.stats, setup.target) * self._summary.n_rows / setup.target.total
        numbers = iter(range(tree.size))
        return [
            [
                RemoteSpan(states, next(numbers), int(rows[child]) + 1)
                for child in tree.children(task.node)
            ]
            for task in tasks
        ]

    def finish(self, setup: Setup, subtrees: list[Subtree], spans: list[RemoteSpan]) -> list[Nodes]:
        """Each worker gathers the rows of some small nodes of one level, and grows them."""
        bundles: list[list[int]] = []
        most = self._summary.n_rows // self._n_subtrees
        for at, span in sorted(enumerate(spans), key=lambda pair: id(pair[1].states)):
            last = [spans[each] for each in (bundles[-1] if bundles else ())]
            if (
                not last
                or last[0].states is not span.states
                or sum(s.size for s in last) + span.size > most
            ):
                bundles.append([])
            bundles[-1].append(at)
        futures = []
        for bundle in bundles:
            pieces = self._on_parts(
                spans[bundle[0]].states, shards.pick, [spans[at].place for at in bundle]
            )
            tasks = [subtrees[at]._replace(histogram=None) for at in bundle]
            futures.append(Call(shards.grow, setup, tasks).on(self.client, *pieces))
        log.info("Workers finish %d nodes", len(spans))
        found = zip(bundles, self.client.gather(futures), strict=True)
        grown = {
            at: tree for bundle, trees in found for at, tree in zip(bundle, trees, strict=True)
        }
        return [grown[at].resized() for at in range(len(spans))]

    def sample(self, share: float) -> BinnedRows:
        return concatenated(self._gathered(self.states, shards.sample, share))

    def over_parts(self, work: Callable[[LocalRows], Any]) -> list[Any]:
        return self._gathered(self.states, shards.work_on_part, work)

    def over_groups(self, work: Callable[[LocalRows], np.ndarray]) -> np.ndarray:
        """Groups are dealt to buckets by a hash, and one worker gathers each bucket's rows."""
        n_bytes = self._summary.n_rows * self.empty.codes.shape[1]
        n_buckets = 1 + n_bytes // SUBTREE_BYTES
        futures = []
        for bucket in range(n_buckets):
            pieces = self._on_parts(self.states, shards.pick_groups, bucket, n_buckets)
            futures.append(Call(shards.work_on_joined, work).on(self.client, *pieces))
        return shards.add(*self.client.gather(futures))

    def ends(self, setup: Setup, tree: Nodes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._gathered(self.states, shards.ends, setup, tree.resized())
        return tuple(map(np.concatenate, zip(*found, strict=True)))  # type: ignore[return-value]


class Clustered(Streamed):
    source: ClusterSource

    def rows_of(self, fold: Fold | None) -> ClusterRows:
        numbers = [at for at, n_rows in enumerate(self.table.part_rows) if n_rows]
        client = self.source.client
        parts = [self._parts[at] for at in numbers]
        states = Call(shards.training_rows, fold).on_each(client, parts, numbers)
        return ClusterRows(client, parts, states, no_rows(self.bins))

    def map_binned(self, work: Callable[[BinnedPart, int], Result], stage: str) -> Iterator[Result]:
        return self.source.map_over(self._parts, work, stage)

    @cached_property
    def _parts(self) -> list[Any]:
        futures = self.source.futures(self.binner, self.source.parts)
        for number, size in enumerate(
            self.source.map_over(futures, shards.size, "Binning the rows")
        ):
            self.check_size(number, size)
        return futures
