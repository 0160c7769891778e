"""Rows that stay on the workers. Counting is one round trip; dividing waits for nothing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.cluster import shards
from gaintree.cluster.tasks import Call, shared, usable
from gaintree.learn.branches import Branches
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.tables import CountTables

log = logging.getLogger("gaintree.cluster")

# Tables are added on the workers, this many at a time, so the client receives no more than that.
_FAN_IN = 8


@dataclass(frozen=True)
class RemotePlaces:
    """Some of the nodes that each shard has its rows at."""

    shards: list[Any]  # futures
    nodes: np.ndarray
    sizes: np.ndarray  # rows, going by the weight

    def take(self, nodes: np.ndarray | slice) -> "RemotePlaces":
        return RemotePlaces(self.shards, self.nodes[nodes], self.sizes[nodes])


class RemoteRows(Rows):
    def __init__(self, client: Any, setting: shards.Setting, parts: dict[int, Any]) -> None:
        """`parts` holds the future of each coded part that has rows, by its number."""
        codebook = setting.codebook
        no_codes = np.empty((0, len(codebook.bins) + 1), codebook.dtype)
        super().__init__(codebook, weigh(no_codes, None, setting.weight, setting.n_rows))
        self.client, self.setting = client, setting
        self._inputs = [shared(client, setting)] * len(parts), list(parts.values()), list(parts)

    def class_weights(self) -> np.ndarray:
        futures = Call(shards.class_weights).on_each(self.client, *self._inputs)
        return np.sum(self.client.gather(futures), axis=0)

    def everywhere(self, shares_missing: bool) -> Any:
        futures = Call(shards.root, shares_missing).on_each(self.client, *self._inputs)
        return RemotePlaces(futures, np.zeros(1, np.int64), np.array([self.setting.n_rows]))

    def count(self, places: Any, skipped: np.ndarray, threads: int) -> CountTables:
        call = Call(shards.count, places.nodes, skipped)
        tables = usable(self._total(call, places, shards.add))
        _log_round(len(places.nodes), sum(each.nbytes for each in tables))
        return tables

    def count_pairs(
        self, place: Any, columns: np.ndarray, groups: np.ndarray, fine: bool
    ) -> np.ndarray:
        call = Call(shards.count_pairs, place.nodes, columns, groups, fine)
        joint = self._total(call, place, shards.add_pairs)
        _log_round(1, joint.nbytes)
        return joint

    def divide(self, places: Any, branches: Branches, listed: np.ndarray) -> Any:
        call = Call(shards.divide, places.nodes, branches, listed)
        rows_per_weight = self.setting.n_rows / self.setting.weight
        sizes = np.ceil(branches.counts.sum(axis=1) * rows_per_weight).astype(np.int64)
        return RemotePlaces(call.on_each(self.client, places.shards), np.arange(len(sizes)), sizes)

    def _total(self, call: Call, places: RemotePlaces, add: Callable[..., Any]) -> Any:
        futures, adding = call.on_each(self.client, places.shards), Call(add)
        while len(futures) > _FAN_IN:
            groups = [futures[at : at + _FAN_IN] for at in range(0, len(futures), _FAN_IN)]
            futures = [adding.on(self.client, *group) for group in groups]
        return add(*self.client.gather(futures))


def _log_round(n_nodes: int, n_bytes: int) -> None:
    log.info("A round counted %d nodes, in at most %d bytes from each part", n_nodes, n_bytes)
