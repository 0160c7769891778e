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

from gaintree.cli.main import INTERRUPTED, PIPE_CLOSED, main

# After Ctrl-C, how long the work has to unwind and remove its drafts before the process ends.
GRACE_SECONDS = 0.6

_IN_ASCII = {"│": "|", "├": "|", "└": "`", "─": "-", "■": "#", "…": "..."}


def launch() -> NoReturn:
    # Imports make many objects and little garbage, and BLAS threads would only spin.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _set_up_streams()
    _end_soon_after_interrupt()
    try:
        status = main()
    except BrokenPipeError:  # stderr went away while an error was being told
        status = PIPE_CLOSED
    except KeyboardInterrupt:
        status = INTERRUPTED
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now. A usual exit would free each object and wait for each thread.
    os._exit(status)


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


def _end_soon_after_interrupt() -> None:
    """Python acts on Ctrl-C only between compiled calls, so a thread listens for it as well."""
    reader, writer = os.pipe()
    with suppress(AttributeError, OSError, ValueError):  # Windows may not take a pipe here
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)

    def listen() -> None:
        while os.read(reader, 1) != bytes([signal.SIGINT]):
            pass
        time.sleep(GRACE_SECONDS)
        os._exit(INTERRUPTED)

    threading.Thread(target=listen, daemon=True).start()
