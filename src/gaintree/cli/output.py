"""Results go to stdout. Notes, errors and progress go to stderr."""

import os
import re
import shutil
import sys
import threading
from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TextIO

from gaintree.cli.arguments import flag
from gaintree.display import printable
from gaintree.options import Options

if TYPE_CHECKING:
    from gaintree.export.text.tree import Look

_OPTION_IN_BACKTICKS = re.compile(r"`([a-z_]+)(?:=([^`]*))?`")
_flags = {flag(field.name) for field in fields(Options)} | {"--target"}

# Another thread draws the progress line. Any other output erases it first.
_screen = threading.RLock()
_status_width = 0


def emit(text: str) -> None:
    """Print a result, ending in one newline. Users' text in it must already be printable."""
    with _screen:
        status("")
        sys.stdout.write(text if text.endswith("\n") else text + "\n")
        sys.stdout.flush()


def emit_json(result: Any) -> None:
    """Print plain data, dataclasses or NumPy values as JSON. NaN becomes null."""
    import msgspec

    encoded = msgspec.json.encode(result, enc_hook=lambda numpy_value: numpy_value.tolist())
    text = msgspec.json.format(encoded, indent=2).decode()
    # JSON leaves some terminal control characters unescaped.
    risky = {each for each in set(text) - {"\n"} if printable(each) != each}
    emit(text.translate({ord(each): f"\\u{ord(each):04x}" for each in risky}))


def note(text: str) -> None:
    """Tell the user what was guessed, changed or left out."""
    say(f"{_painted('note:', '33')} ", text)


def error(text: str) -> None:
    say(f"{_painted('error:', '1;31')} ", text)


def say(lead: str, text: str = "") -> None:
    """Print on stderr a trusted `lead`, then a message with its control characters escaped."""
    lines = [printable(line) for line in as_flags(text).split("\n")]
    with _screen:
        status("")
        print(lead + "\n  ".join(lines), file=sys.stderr, flush=True)


def status(text: str) -> None:
    """Replace the progress line at the foot of the terminal. Empty text removes it."""
    global _status_width
    with _screen:
        if text or _status_width:
            sys.stderr.write(f"\r{text.ljust(_status_width)}\r")
            sys.stderr.flush()
            _status_width = len(text)


def know_flags(flags: Iterable[str]) -> None:
    """Let messages name a verb's own flags in backticks too."""
    _flags.update(flags)


def as_flags(text: str) -> str:
    """`max_leaves` as --max-leaves, and `header=False` as --no-header."""

    def reword(found: re.Match[str]) -> str:
        name, value = found.groups()
        spelled = flag(f"no_{name}" if value == "False" else name)
        if spelled not in _flags and flag(name) not in _flags:
            return found[0]
        return spelled if value in (None, "True", "False") else f"{spelled} {value}"

    return _OPTION_IN_BACKTICKS.sub(reword, text)


def look() -> "Look":
    from gaintree.export.text.tree import Look

    columns = shutil.get_terminal_size(fallback=(Look().columns, 0)).columns
    return Look(takes_colour(sys.stdout), columns)


def takes_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    if os.environ.get("FORCE_COLOR"):
        return True
    # The old Windows console would print the codes; Windows Terminal sets WT_SESSION.
    capable = os.name != "nt" or "WT_SESSION" in os.environ
    return capable and stream.isatty() and os.environ.get("TERM") != "dumb"


def _painted(text: str, code: str) -> str:
    return f"\x1b[{code}m{text}\x1b[0m" if takes_colour(sys.stderr) else text
