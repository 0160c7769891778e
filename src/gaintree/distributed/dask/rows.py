"""Rows that stay on the workers. Counting is one round trip; dividing waits for nothing."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from gaintree.distributed.dask import shards
from gaintree.distributed.dask.tasks import Call, shared, usable
from gaintree.learn.branches import Branches
from gaintree.learn.rows import Rows
from gaintree.learn.tables import CountTables

log = logging.getLogger("gaintree.cluster")

# Tables are added on the workers, this many at a time, so the client receives no more than that.
_FAN_IN = 8


@dataclass(frozen=True)
class RemotePlaces:
    """Some of the nodes that each part has its rows at."""

    states: list[Any]  # a future for each part
    nodes: np.ndarray
    sizes: np.ndarray  # rows, going by the weight

    def take(self, nodes: np.ndarray | slice) -> "RemotePlaces":
        return RemotePlaces(self.states, self.nodes[nodes], self.sizes[nodes])


class RemoteRows(Rows):
    def __init__(self, client: Any, setting: shards.Setting, parts: dict[int, Any]) -> None:
        """`parts` holds the future of each coded part that has rows, by its number."""
        super().__init__(setting.codebook, setting.grid)
        self.client, self.setting = client, setting
        self._numbers = list(parts)
        self._inputs = [shared(client, setting)] * len(parts), list(parts.values())

    def on_parts(self, call: Call, last: list[Any]) -> list[Any]:
        """For each part, a future of the call with the setting, the part and its item of `last`."""
        return call.on_each(self.client, *self._inputs, last)

    def class_weights(self) -> np.ndarray:
        futures = self.on_parts(Call(shards.class_weights), self._numbers)
        return np.sum(self.client.gather(futures), axis=0)

    def everywhere(self, shares_missing: bool) -> Any:
        futures = self.on_parts(Call(shards.root, shares_missing), self._numbers)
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
        return RemotePlaces(self.on_parts(call, places.states), np.arange(len(sizes)), sizes)

    def _total(self, call: Call, places: RemotePlaces, add: Callable[..., Any]) -> Any:
        futures, adding = self.on_parts(call, places.states), Call(add)
        while len(futures) > _FAN_IN:
            groups = [futures[at : at + _FAN_IN] for at in range(0, len(futures), _FAN_IN)]
            futures = [adding.on(self.client, *group) for group in groups]
        return add(*self.client.gather(futures))


def _log_round(n_nodes: int, n_bytes: int) -> None:
    log.info("A round counted %d nodes, in at most %d bytes from each part", n_nodes, n_bytes)
