"""The bytes of a file or of standard input: unpacked, and in UTF-8 if they are text."""

import builtins
import gzip
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path

from gaintree.errors import GaintreeError

GZIP = b"\x1f\x8b"
_HEAD_BYTES = 1 << 18
_HEAD_LINES = 12
_NOT_UTF8 = (
    "It is not UTF-8 text. Give its `encoding`: usually gb18030 (Chinese), cp1252 (Western) "
    "or utf-16."
)


@dataclass
class Contents:
    """A large plain file stays on disk, where Polars maps it; `start` then holds its beginning."""

    start: builtins.bytes
    path: Path | None = None

    @property
    def source(self) -> str | builtins.bytes:
        return str(self.path) if self.path else self.start

    def bytes(self) -> builtins.bytes:
        return self.path.read_bytes() if self.path else self.start

    def text(self) -> str:
        return _decoded(self.bytes())

    def head(self, more_lines: int = 0) -> str:
        """The first lines, whole."""
        data, size, lines = self.start, _HEAD_BYTES, _HEAD_LINES + more_lines
        while data.count(b"\n", 0, size) < lines and (self.path or size < len(data)):
            size *= 4
            if self.path:
                with self.path.open("rb") as file:
                    data = file.read(size + 1)
                if len(data) <= size:
                    break
        return _decoded(data[: data.rfind(b"\n", 0, size) + 1] if size < len(data) else data)

    def as_utf8(self, encoding: str | None) -> "Contents":
        contents = self
        if encoding is not None:
            try:
                contents = Contents(self.bytes().decode(encoding).encode())
            except LookupError:
                raise GaintreeError(
                    f"There is no `encoding` {encoding!r}. Try gb18030, cp1252 or utf-16."
                ) from None
            except UnicodeError:
                raise GaintreeError(f"It is not {encoding} text. Try another `encoding`.") from None
        if b"\r" in contents.start and b"\n" not in contents.start:
            contents = Contents(contents.bytes().replace(b"\r", b"\n"))
        return contents


def open_contents(name: str) -> Contents:
    """`name` is a path, taken literally, or - for standard input."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise GaintreeError("Nothing is piped in. Pipe a table, or give a file name.")
        contents = Contents(sys.stdin.buffer.read())
    else:
        path = Path(name).expanduser().absolute()
        with path.open("rb") as file:
            large = path.is_file() and path.stat().st_size > _HEAD_BYTES
            contents = (
                Contents(file.read(_HEAD_BYTES + 1), path) if large else Contents(file.read())
            )
    if not contents.start.startswith(GZIP):
        return contents
    try:
        return Contents(gzip.decompress(contents.bytes()))
    except (OSError, EOFError, zlib.error):
        raise GaintreeError("Its gzip data is damaged or cut short. Copy it again.") from None


def _decoded(data: bytes) -> str:
    if b"\0" in data:
        raise GaintreeError(_NOT_UTF8)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GaintreeError(_NOT_UTF8) from None
