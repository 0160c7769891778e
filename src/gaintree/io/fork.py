"""Polars waits for ever in a process that was forked after its threads had started."""

import sys
import threading
from functools import cache

import polars as pl

from gaintree.errors import GaintreeError

_PATIENCE_SECONDS = 5


def check_polars_runs(pid: int) -> None:
    if _hangs(pid):
        raise GaintreeError(
            "Polars cannot read files in a process that was forked after Polars had run. "
            'Start the workers with multiprocessing.get_context("spawn").'
        )


@cache
def _hangs(_pid: int) -> bool:
    """Only a trial can tell: a fork made before Polars first ran does no harm."""
    processes = sys.modules.get("multiprocessing")
    if not processes or not processes.parent_process():
        return False
    kind = type(processes.current_process()).__name__
    if kind != "ForkProcess" and (kind != "Process" or processes.get_start_method() != "fork"):
        return False
    trial = threading.Thread(target=lambda: pl.scan_csv(b"x\n1\n").collect(), daemon=True)
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return trial.is_alive()
