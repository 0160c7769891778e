"""Files that appear whole or not at all."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from gaintree.errors import GaintreeError

PathName = str | os.PathLike[str]

_DESCRIPTORS = {"/dev/stdout": "/dev/fd/1", "/dev/stderr": "/dev/fd/2"}
_drafts: set[Path] = set()


def check_writable(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Fail now, before any long work, if writing here would fail or would replace an input."""
    target = Path(path).expanduser()
    for source in (Path(each).expanduser() for each in inputs):
        if target.is_file() and source.exists() and target.samefile(source):
            raise GaintreeError(f"{path} is also an input. Give the output another name.")
    if target.is_dir():
        raise GaintreeError(f"Cannot write {path}: it is a folder. Give a file name.")
    if _descriptor(target) is None and target.exists() and not os.access(target, os.W_OK):
        raise GaintreeError(f"Cannot write {path}: it is read-only.")
    if not _is_stream(target):
        with _draft_beside(target.resolve(), path):
            pass


@contextmanager
def writing(path: PathName) -> Iterator[BinaryIO]:
    """An open draft that takes the place of `path` if the block ends well; or a stream itself."""
    target = Path(path).expanduser()
    if _is_stream(target):
        sys.stdout.flush()
        # Opening /dev/stdout anew would truncate a file that the shell is appending to.
        descriptor = _descriptor(target)
        with open(target if descriptor is None else os.dup(descriptor), "wb") as stream:
            yield stream
        return
    check_writable(path)
    target = target.resolve()
    with _draft_beside(target, path) as draft:
        if target.exists():
            shutil.copymode(target, draft)
        with draft.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def write_bytes(path: PathName, data: bytes) -> None:
    with writing(path) as file:
        file.write(data)


def write_text(path: PathName, text: str) -> None:
    write_bytes(path, text.encode())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private temporary folder, which `remove_drafts` removes too."""
    from tempfile import mkdtemp

    with _temporary(Path(mkdtemp(prefix="gaintree-"))) as folder:
        yield folder


def remove_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for draft in list(_drafts):
        _remove(draft)


def _descriptor(target: Path) -> int | None:
    name = os.path.abspath(target)
    found = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d+)", _DESCRIPTORS.get(name, name))
    return int(found[1]) if found else None


def _is_stream(target: Path) -> bool:
    """/dev/stdout, /dev/null, a pipe and the like are written to, never replaced."""
    special = target.exists() and not target.is_file() and not target.is_dir()
    return special or _descriptor(target) is not None


@contextmanager
def _draft_beside(target: Path, shown: PathName) -> Iterator[Path]:
    try:
        with _temporary(target.with_name(f".gaintree-{os.urandom(6).hex()}")) as draft:
            draft.touch(exist_ok=False)
            yield draft
    except OSError as error:
        raise GaintreeError(f"Cannot write {shown}: {error.strerror or error}.") from error


@contextmanager
def _temporary(path: Path) -> Iterator[Path]:
    _drafts.add(path)
    try:
        yield path
    finally:
        _remove(path)
        _drafts.discard(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
