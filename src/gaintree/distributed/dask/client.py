"""Finds, joins or starts a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any

from gaintree import progress
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.threads import thread_count

CONNECT_SECONDS = 10
# An adaptive cluster may have to start a machine for its first worker.
WORKER_SECONDS = 60


@contextmanager
def connected(scheduler: str | None, workers: int | None) -> Iterator[Any]:
    """A client: of that scheduler, of new local workers, or else the current one or None."""
    if scheduler is not None and workers is not None:
        raise GaintreeError("`scheduler` joins a cluster and `workers` starts one. Give only one.")
    if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
        raise GaintreeError(f"`workers` is {workers!r}; give a whole number, 1 or more.")
    try:
        import distributed
    except ImportError:
        raise GaintreeError("A cluster needs Dask. Install gaintree[dask].") from None
    with ExitStack() as stack:
        if workers is not None:
            client = stack.enter_context(_local_client(int(workers)))
        elif scheduler is not None:
            client = stack.enter_context(_joined(scheduler))
            _await_a_worker(client)
        else:
            client = _current_client()
        try:
            yield client
        except distributed.KilledWorker:
            raise GaintreeError(
                "Workers died again and again on one task, most likely for lack of memory. "
                "Give them more, or make the partitions smaller."
            ) from None


def _current_client() -> Any:
    from distributed import get_client

    try:
        return get_client()
    except ValueError:
        return None


def _joined(scheduler: str) -> Any:
    from distributed import Client

    try:
        return Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise GaintreeError(
            f"No Dask scheduler answers at {printable(str(scheduler))}. "
            "Give `scheduler` as tcp://host:port."
        ) from None


def _await_a_worker(client: Any) -> None:
    if client.nthreads():
        return
    progress.advance("Waiting for a worker", 0)
    try:
        # An adaptive cluster starts a worker only when a task is waiting.
        client.submit(int, pure=False).result(timeout=WORKER_SECONDS)
    except TimeoutError:
        raise GaintreeError(
            f"The Dask scheduler has no workers, and none came in {WORKER_SECONDS} seconds. "
            "Start some first."
        ) from None
    progress.advance("Waiting for a worker", 1)


@contextmanager
def _local_client(workers: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    progress.advance("Starting the workers", 0)
    # Dask always serves a few health pages: without these settings, on every interface.
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=max(1, thread_count(None) // workers),
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs=quiet,
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        progress.advance("Starting the workers", 1)
        yield client
