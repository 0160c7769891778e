"""The files that a folder or a pattern such as logs/*.csv stands for."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import unquote

from gaintree.atomic import PathName
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.notes import Note

_TABLE_NAME = re.compile(
    r"(?i)\.(csv|tsv|tab|parquet|pq|arrow|feather|xls[xmb]?|ods|arff|jsonl|ndjson|sav|dta|sas7bdat)"
    r"(\.gz|\.bz2|\.xz)?$"
)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_many(name: PathName) -> bool:
    """Whether this is a folder or a pattern. A file that exists is never a pattern."""
    path = os.path.expanduser(name)
    return os.path.isdir(path) or (glob.has_magic(path) and not os.path.exists(path))


def files_of(name: PathName) -> tuple[list[Path], tuple[Note, ...]]:
    """The files to read, in order of name, and a note of any others in the folder."""
    path = os.path.expanduser(name)
    shown = printable(os.fspath(name))
    if not is_many(name):
        return [Path(path)], ()
    if is_folder := os.path.isdir(path):
        below = glob.glob("**", root_dir=path, recursive=True)
        found = [Path(path, each) for each in below if not _is_private(Path(each).parts, ())]
    else:
        found = _matches(path, shown)
    found = sorted(each for each in found if each.is_file() and each.stat().st_size)
    for folder in {above for each in found for above in each.absolute().parents}:
        if os.path.isdir(folder / "_delta_log"):
            raise GaintreeError(
                f"{printable(str(folder))} is a Delta Lake table, whose files still hold deleted "
                "rows. Read it with polars.read_delta, and pass the frame or save it as Parquet."
            )
    files = [each for each in found if not is_folder or _TABLE_NAME.search(each.name)]
    if not files:
        raise GaintreeError(
            f"The folder {shown} holds no .csv, .parquet or other table. To read other files, "
            f"give a pattern such as {os.path.join(shown, '*.txt')}."
            if is_folder
            else f"There is no file {shown}. Check the name and the folder."
        )
    others = tuple(os.path.relpath(each, path) for each in sorted(set(found) - set(files)))
    told = "Did not read {values} in the folder. To choose the files, give a pattern with * in it."
    return files, (Note("other_files", told, values=others),) if others else ()


def _matches(pattern: str, shown: str) -> list[Path]:
    parts = Path(pattern).parts
    depth = _fixed_depth(parts)
    found = [Path(each) for each in glob.glob(pattern, recursive=True)]
    public = [each for each in found if not _is_private(each.parts[depth:], parts[depth:])]
    if found and not public:
        raise GaintreeError(
            f"All that {shown} matches is skipped, as names that start with _ or ~ are. "
            "To read such files, write that character in the pattern."
        )
    return public


def _fixed_depth(parts: Sequence[str]) -> int:
    """How many parts of a path come before its first wildcard."""
    return next((at for at, part in enumerate(parts) if glob.has_magic(part)), len(parts))


def _is_private(names: Sequence[str], patterns: Sequence[str]) -> bool:
    """Whether a path leads through a writer's own records, such as _temporary or ~$open.xlsx.

    As with a leading dot, a part of a pattern asks for such a name by starting as it does.
    """
    for name in names:
        # A folder such as _year=2024 holds a column's value.
        if name.startswith(("_", "~")) and "=" not in name:
            asking = [pattern for pattern in patterns if pattern[0] == name[0]]
            if not any(fnmatch(name, pattern) for pattern in asking):
                return True
    return False


def all_files(names: Iterable[PathName]) -> list[PathName]:
    """These inputs, with each folder or pattern as its files: what no output may replace."""
    return [file for name in names for file in (files_of(name)[0] if is_many(name) else [name])]


def folder_columns(file: Path, name: PathName) -> dict[str, str | None]:
    """The columns that folders such as year=2024 give a file, below the folder that was named."""
    depth = _fixed_depth(Path(name).expanduser().parts)
    pairs = [part.split("=", 1) for part in file.parts[depth:-1] if "=" in part]
    return {unquote(key): None if text == _NO_VALUE else unquote(text) for key, text in pairs}
