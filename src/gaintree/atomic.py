"""Files that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gaintree.errors import GaintreeError

PathName = str | os.PathLike[str]


def check_writable(path: PathName, inputs: Iterable[PathName] = ()) -> None:
    """Fail now, before any long work, if writing here would fail or would replace an input."""
    target = Path(path).expanduser()
    for source in (Path(each).expanduser() for each in inputs):
        if target.exists() and source.exists() and target.samefile(source):
            raise GaintreeError(f"{path} is also an input. Give the output another name.")
    if target.is_dir():
        raise GaintreeError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise GaintreeError(f"Cannot write {path}: it is read-only.")
    if not _is_device(target):
        with _draft_beside(target.resolve(), path):
            pass


@contextmanager
def replacing(path: PathName) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block ends well."""
    target = Path(path).expanduser()
    if _is_device(target):
        yield target
        return
    check_writable(path)
    target = target.resolve()
    with _draft_beside(target, path) as draft:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        draft.replace(target)


def write_text(path: PathName, text: str) -> None:
    with replacing(path) as draft:
        draft.write_bytes(text.encode())


def _is_device(target: Path) -> bool:
    """/dev/null, a pipe and the like are written to, never replaced."""
    return target.exists() and not target.is_file() and not target.is_dir()


@contextmanager
def _draft_beside(target: Path, shown: PathName) -> Iterator[Path]:
    draft = target.with_name(f".gaintree-{os.urandom(6).hex()}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise GaintreeError(f"Cannot write {shown}: {error.strerror or error}.") from error
