"""The outside of a model file: versioned JSON with a record on each line, whatever it holds."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from gaintree.atomic import PathName, replacing
from gaintree.errors import GaintreeError

FORMAT = "gaintree"
VERSION = 1
MAX_BYTES = 2 * 10**9

Body = TypeVar("Body", bound="Header")

# Options from a parameter grid arrive as NumPy scalars.
_encoder = msgspec.json.Encoder(enc_hook=lambda numpy_value: numpy_value.tolist())


class Header(msgspec.Struct):
    """The first three fields of every file. The type of a whole file inherits them."""

    format: str = ""
    version: int = 0
    kind: str = ""


class Damage(Exception):
    """What is wrong inside a file. `Document.checked` tells it to the user."""


@dataclass(frozen=True)
class Document:
    """A file of a version that we read, whose body is not yet decoded."""

    path: PathName
    kind: str
    content: bytes

    @contextmanager
    def checked(self, body_type: type[Body]) -> Iterator[Body]:
        """Yield the decoded body. `Damage` raised in the block becomes the user's error."""
        with _reporting_damage(self.path):
            yield msgspec.json.decode(self.content, type=body_type)


def write(path: PathName, kind: str, body: Mapping[str, Any]) -> None:
    pieces = list(_laid_out({"format": FORMAT, "version": VERSION, "kind": kind, **body}, b"\n"))
    if sum(map(len, pieces)) >= MAX_BYTES:
        raise GaintreeError(
            f"The model is over the limit of {MAX_BYTES:,} bytes for a file. "
            "Train a smaller one with `max_leaves`."
        )
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines([*pieces, b"\n"])


def read(path: PathName) -> Document:
    content = _content(path).removeprefix(b"\xef\xbb\xbf")  # some editors add a byte-order mark
    if f'"{FORMAT}"'.encode() not in content:
        raise _not_a_model(path)
    with _reporting_damage(path):
        header = msgspec.json.decode(content, type=Header)
        if header.format != FORMAT:
            raise _not_a_model(path)
        if header.version > VERSION:
            raise GaintreeError(
                f"{path} was saved by a newer gaintree (file version {header.version}; "
                f"this one reads up to {VERSION}). Upgrade gaintree to use it."
            )
        if header.version < 1:
            raise Damage("it has no valid version")
    return Document(path, header.kind, content)


def _content(path: PathName) -> bytes:
    source = Path(path).expanduser()
    try:
        if source.stat().st_size <= MAX_BYTES:
            return source.read_bytes()
    except OSError as error:
        raise GaintreeError(f"Cannot read the model {path}: {error.strerror}.") from error
    raise GaintreeError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a model file.")


def _not_a_model(path: PathName) -> GaintreeError:
    return GaintreeError(
        f"{path} is not a gaintree model. Give a file saved by 'gaintree train -o' or Model.save."
    )


@contextmanager
def _reporting_damage(path: PathName) -> Iterator[None]:
    try:
        yield
    except (Damage, msgspec.DecodeError, UnicodeError, RecursionError) as damage:
        cause = str(damage).replace("`", "")
        raise GaintreeError(
            f"{path} is damaged: {cause}.\nRestore it from a copy, or train the model again."
        ) from None


def _laid_out(fields: Mapping[str, Any], line_start: bytes) -> Iterator[bytes]:
    """A field on each line. Mappings are opened up likewise, and lists get an item on each."""
    inner = line_start + b" "
    for place, (name, value) in enumerate(fields.items()):
        yield (b"," if place else b"{") + inner + _encoder.encode(name) + b": "
        if isinstance(value, dict) and value:
            yield from _laid_out(value, inner)
        elif isinstance(value, list) and value:
            yield b"[" + inner + b" "
            yield _encoder.encode_lines(value)[:-1].replace(b"\n", b"," + inner + b" ")
            yield inner + b"]"
        else:
            yield _encoder.encode(value)
    yield line_start + b"}"
