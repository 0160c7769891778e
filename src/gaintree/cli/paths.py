"""Output paths are checked before any work is done."""

from collections.abc import Sequence
from pathlib import Path

from gaintree.atomic import check_writable
from gaintree.errors import GaintreeError
from gaintree.io.folders import all_files


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str]) -> None:
    """Each output that was asked for can be written, and replaces no input and no other."""
    # Standard input may itself be a file, redirected by the shell.
    sources = ["/dev/stdin" if each == "-" else each for each in all_files(inputs)]
    taken = set()
    for path in (each for each in outputs if each is not None):
        if path == "-":
            raise GaintreeError("This output needs a file name, not '-'.")
        check_writable(path, sources)
        place = Path(path).expanduser().resolve()
        if place in taken:
            raise GaintreeError(f"Two outputs are both {path}. Give each a name of its own.")
        taken.add(place)
