"""Draws the progress of long work on stderr. Quick work draws nothing."""

import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gaintree import progress
from gaintree.cli import output

TICK_SECONDS = 0.1
QUIET_SECONDS_ON_TERMINAL = 1.0
QUIET_SECONDS_IN_LOG = 3.0
# A log gets a line when a stage is first seen, and after that only this often.
LOG_SECONDS = 15.0


class Meter:
    """Keeps the stages under way, outermost first, and draws them when asked."""

    def __init__(self, on_terminal: bool) -> None:
        self._on_terminal = on_terminal
        self._shares: dict[str, float] = {}
        self._logged: set[str] = set()
        self._last_logged = 0.0

    def advance(self, stage: str, share_done: float) -> None:
        if share_done >= 1:
            self._shares.pop(stage, None)
        else:
            self._shares[stage] = share_done

    def draw(self, seconds: float) -> None:
        if seconds < (QUIET_SECONDS_ON_TERMINAL if self._on_terminal else QUIET_SECONDS_IN_LOG):
            return
        shares = self._shares.copy()
        if not self._on_terminal and progress.COMPILING in self._logged:
            shares.pop(progress.COMPILING, None)
        line = ": ".join(f"{stage} {done:.0%}" if done else stage for stage, done in shares.items())
        if self._on_terminal:
            width = shutil.get_terminal_size().columns - 1
            output.status(f"{line}... {seconds:.0f} s"[:width] if line else "")
        elif shares.keys() - self._logged or (line and seconds > self._last_logged + LOG_SECONDS):
            self._logged.update(shares)
            self._last_logged = seconds
            output.say(f"{line}...")


@contextmanager
def drawing_progress() -> Iterator[None]:
    meter = Meter(sys.stderr.isatty())
    finished = threading.Event()
    start = time.monotonic()

    def keep_drawing() -> None:
        with suppress(OSError):  # stderr was closed
            while not finished.wait(TICK_SECONDS):
                meter.draw(time.monotonic() - start)

    drawer = threading.Thread(target=keep_drawing, daemon=True)
    drawer.start()
    try:
        with progress.listening(meter.advance):
            yield
    finally:
        finished.set()
        drawer.join()
        output.status("")
