"""Grows large nodes a level per round, and hands small ones to workers to finish."""

from collections import deque
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.distributed.dask import shards
from gaintree.distributed.dask.rows import RemoteRows, log
from gaintree.distributed.dask.tasks import Call
from gaintree.learn.batch import Batch
from gaintree.learn.grow import Grower, Grown
from gaintree.learn.hindsight import Attempt
from gaintree.learn.job import Job
from gaintree.learn.plan import Plan

if TYPE_CHECKING:
    from gaintree.learn.recorder import Recorder

# The most cells in one round's tables, at 12 bytes each. A wider level takes several rounds.
ROUND_CELLS = 2_000_000
# The most codes that one worker gathers to finish subtrees.
SUBTREE_BYTES = 256 << 20
# Enough subtrees for each thread to keep all of them busy to the end.
SUBTREES_PER_THREAD = 3
# Small nodes stay in the rounds while there are large ones, up to this many.
_MOST_SMALL_NODES = 64
# Moving a node's rows costs about as much as this many rounds.
_ROUNDS_PER_MOVE = 4


class ClusterGrower(Grower):
    rows: RemoteRows

    def finish(self, batch: Batch, threads: int) -> None:
        self.batch_cells = ROUND_CELLS
        rows = self.rows
        row_bytes = rows.coded.codes.shape[1] * rows.coded.codes.itemsize
        n_subtrees = SUBTREES_PER_THREAD * max(1, sum(rows.client.nthreads().values()))
        most_rows = max(1, min(SUBTREE_BYTES // row_bytes, rows.setting.n_rows // n_subtrees))
        waiting = [batch]
        handed: deque[tuple[Any, np.ndarray]] = deque()
        while waiting:
            batch = waiting.pop()
            small = batch.places.sizes <= most_rows
            worth_moving = self.max_depth - batch.depth > _ROUNDS_PER_MOVE
            if worth_moving and (small.all() or small.sum() > _MOST_SMALL_NODES):
                moved = batch.take(small.nonzero()[0])
                bundles = _bundles(moved.places.sizes, most_rows)
                handed.extend(self._hand_over(moved.take(nodes)) for nodes in bundles)
                n_bytes = moved.places.sizes.sum() * row_bytes
                log.info("Workers finish %d nodes, from %d bytes of codes", small.sum(), n_bytes)
                batch = batch.take((~small).nonzero()[0])
            if len(batch.ids):
                waiting.extend(self.expand(batch, 1))
        while handed:
            future, ids = handed.popleft()
            self._graft(future.result(), ids)

    def _hand_over(self, batch: Batch) -> tuple[Any, np.ndarray]:
        places: Any = batch.places
        paths = {at: self.paths[id] for at, id in enumerate(batch.ids.tolist()) if id in self.paths}
        subtrees = shards.Subtrees(
            self.chooser, self.prices, self.plan, paths, self.rows.coded,
            batch.depth, batch.counts, batch.skipped,
        )  # fmt: skip
        pieces = self.rows.on_parts(Call(shards.pick, places.nodes), places.states)
        return Call(subtrees.grow).on(self.rows.client, *pieces), batch.ids

    def _graft(self, grown: Grown, tops: np.ndarray) -> None:
        """Number a worker's branches into this tree. The first of them stand for `tops`."""
        branches = grown.branches.take(np.arange(len(tops), len(grown.branches.records)))
        rivals = grown.rivals.take(np.arange(len(grown.rivals.records)))  # a copy, to write to
        numbers = np.append(tops, self.record(branches, rivals))
        for each in (branches, rivals):
            each.records["parent"] = numbers[each.records["parent"]]
        self._report(grown.branches.counts[: len(tops)].sum())


def _bundles(sizes: np.ndarray, most: int) -> list[np.ndarray]:
    """The nodes in groups of at most `most` rows, the largest first."""
    groups: list[list[int]] = []
    filled = most
    for node in np.argsort(-sizes, kind="stable").tolist():
        if not groups or filled + sizes[node] > most:
            groups.append([])
            filled = 0
        groups[-1].append(node)
        filled += sizes[node]
    return list(map(np.array, groups))


@dataclass(frozen=True)
class ClusterJob(Job):
    def attempt(self, plan: Plan, recorder: "Recorder | None" = None) -> Attempt:
        grown = ClusterGrower(self.rows, self.chooser, self.prices, plan).grow(
            self.class_weights, 1
        )
        return Attempt(plan, grown, self.prune(grown))
