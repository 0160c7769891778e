"""The bytes of a file or of standard input: decompressed, and in UTF-8 if they are text."""

import mmap
import re
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from gaintree.errors import GaintreeError

# Each group is named for the module that decompresses it.
COMPRESSED = re.compile(rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh\d1AY&SY)|(?P<lzma>\xfd7zXZ)")
HEAD_BYTES = 1 << 18
# UTF-16 and UTF-32 put NUL bytes beside every Latin letter.
_WIDE_CHARACTERS = re.compile(r"[^\0]{0,2}\0{0,3}(?:[^\0]\0{1,3}){3}")
_NOT_UTF8 = (
    "It is neither UTF-8 text nor a known format. If it is text, give its `encoding`: "
    "usually gb18030 (Chinese), cp1252 (Western) or utf-16."
)


@dataclass
class Contents:
    """A regular file is mapped, not loaded, and Polars reads it by its path."""

    data: bytes | mmap.mmap
    path: Path | None = None

    @property
    def source(self) -> str | bytes:
        return str(self.path) if self.path else self.data[:]

    def text(self, end: int | None = None, lines_above: int = 0) -> str:
        try:
            text = self.data[:end].decode("utf-8-sig")
        except UnicodeDecodeError:
            raise GaintreeError(_NOT_UTF8) from None
        if "\0" not in text:
            return text
        if _WIDE_CHARACTERS.match(text):
            raise GaintreeError(_NOT_UTF8)
        line = lines_above + text.count("\n", 0, text.index("\0")) + 1
        raise GaintreeError(
            f"Line {line} holds a NUL byte, which is no part of text. The file may be damaged: "
            "export it again, or remove its NUL bytes."
        )

    def end_of_line(self, number: int, start: int = 0) -> int:
        """The offset after that many line breaks from `start`, or the end of the data."""
        for _ in range(min(number, len(self.data))):
            start = self.data.find(b"\n", start) + 1 or len(self.data)
        return start

    def as_utf8(self, encoding: str | None) -> "Contents":
        contents = self
        if encoding is not None:
            try:
                contents = Contents(self.data[:].decode(encoding).encode())
            except LookupError:
                raise GaintreeError(
                    f"There is no `encoding` {encoding!r}. Try gb18030, cp1252 or utf-16."
                ) from None
            except UnicodeError:
                raise GaintreeError(f"It is not {encoding} text. Try another `encoding`.") from None
        if b"\r" in (start := contents.data[:HEAD_BYTES]) and b"\n" not in start:
            contents = Contents(contents.data[:].replace(b"\r", b"\n"))
        return contents


def open_contents(name: str) -> Contents:
    """`name` is a path, taken literally, or - for standard input."""
    if name == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise GaintreeError("Nothing is piped in. Pipe a table, or give a file name.")
        contents = Contents(sys.stdin.buffer.read())
    else:
        with (path := Path(name).expanduser().absolute()).open("rb") as file:
            try:
                contents = Contents(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), path)
            except (OSError, ValueError):  # a pipe or an empty file
                contents = Contents(file.read())
    if not (found := COMPRESSED.match(contents.data[:10])):
        return contents
    decompress = import_module(str(found.lastgroup)).decompress
    try:
        return Contents(decompress(contents.data[:]))
    except MemoryError:
        raise
    except Exception:  # each module has error classes of its own
        raise GaintreeError("Its compressed data is damaged or cut short. Copy it again.") from None
