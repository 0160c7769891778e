"""The command as a process of its own: its streams, its signals, and a quick start and end."""

import codecs
import gc
import io
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

from gaintree.atomic import remove_drafts
from gaintree.cli.main import INTERRUPTED, PIPE_CLOSED, main

# After a signal to stop, how long the work has to unwind before the process ends.
GRACE_SECONDS = 0.6

_IN_ASCII = {"│": "|", "├": "|", "└": "`", "─": "-", "■": "#", "…": "..."}


def launch() -> NoReturn:
    # Imports make many objects and little garbage, and BLAS threads would only spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _set_up_streams()
    signalled = _stop_on_signals()
    try:
        status = main()
    except BrokenPipeError:  # stderr went away while an error was being told
        status = PIPE_CLOSED
    except KeyboardInterrupt:
        status = INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    _exit(signalled[0] if signalled else status)


def _set_up_streams() -> None:
    """Results that go to a file or a pipe are UTF-8. A terminal gets what it can show."""
    codecs.register_error("gaintree-nearest", _nearest_ascii)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # closed by the caller
            setattr(sys, name, io.TextIOWrapper(io.FileIO(os.devnull, "w"), "utf-8", "replace"))
        else:
            is_data = name == "stdout" and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_data else None, errors="gaintree-nearest")


def _nearest_ascii(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    character = error.object[error.start]
    return _IN_ASCII.get(character, ascii(character)[1:-1]), error.start + 1


def _stop_on_signals() -> list[int]:
    """Unwind on Ctrl-C, SIGTERM or SIGHUP. The list that is returned gains each one's status.

    Python acts on a signal only between compiled calls, so a thread listens for them as well.
    """
    statuses: list[int] = []
    stops = [getattr(signal, n) for n in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, n)]

    def stop(number: int, _frame: object) -> None:
        statuses.append(128 + number)
        raise KeyboardInterrupt

    for number in stops:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
    reader, writer = os.pipe()
    with suppress(AttributeError, OSError, ValueError):  # Windows may not take a pipe here
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)

    def listen() -> None:
        while (number := os.read(reader, 1)[0]) not in stops:
            pass
        time.sleep(GRACE_SECONDS)
        _exit(128 + number)

    threading.Thread(target=listen, daemon=True).start()
    return statuses


def _exit(status: int) -> NoReturn:
    """A usual exit would free each object and wait for each thread."""
    remove_drafts()
    os._exit(status)
