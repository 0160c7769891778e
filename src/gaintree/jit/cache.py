"""Where compiled kernels are kept. Numba's own cache cannot be asked without importing Numba."""

import os
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from gaintree.atomic import write_bytes
from gaintree.errors import GaintreeError
from gaintree.jit.dependencies import stamp

_COMPILER_FILES = ("compiler.py", "intrinsics.py", "overrides.py", "records.py", "tuples.py")


@cache
def _folders() -> list[Path]:
    """Kernels are read from any of these, and written to the first that takes them."""
    package = Path(__file__).parent
    # Several installations may share a folder.
    own = f"gaintree-{zlib.crc32(os.fsencode(package)):08x}"
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, own)]
    users = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return [package / "__pycache__", Path(users, own)]


@cache
def _compiler_stamp() -> str:
    files = resources.files(__package__)
    source = b"".join(files.joinpath(name).read_bytes() for name in _COMPILER_FILES)
    return f"{zlib.crc32(source):08x}"


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"


def _stamped_name(function: Callable[..., Any]) -> str:
    return f"{_name(function)}.{stamp(function)[:16]}{_compiler_stamp()}"


def holds(function: Callable[..., Any]) -> bool:
    """Whether this version of the kernel has been compiled, for any machine."""
    pattern = f"{_stamped_name(function)}.*"
    return any(any(folder.glob(pattern)) for folder in _folders() if os.path.isdir(folder))


def read(function: Callable[..., Any], machine: str) -> bytes | None:
    for folder in _folders():
        with suppress(OSError):
            return (folder / f"{_stamped_name(function)}.{machine}").read_bytes()
    return None


def write(function: Callable[..., Any], machine: str, content: bytes) -> None:
    """A folder that is full or read-only only costs a later compile."""
    for folder in _folders():
        with suppress(OSError, GaintreeError):
            folder.mkdir(parents=True, exist_ok=True)
            for older in folder.glob(f"{_name(function)}.*.{machine}"):
                older.unlink()
            write_bytes(folder / f"{_stamped_name(function)}.{machine}", content)
            return
