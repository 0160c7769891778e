"""The files that a folder or a pattern such as logs/*.csv stands for."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from gaintree.display import printable
from gaintree.errors import GaintreeError

_TABLE_SUFFIXES = (
    ".csv", ".tsv", ".tab", ".parquet", ".pq", ".arrow", ".feather", ".xlsx", ".xls", ".arff",
)  # fmt: skip
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_many(name: str | os.PathLike[str]) -> bool:
    """Whether this is a folder or a pattern. A file that exists is never a pattern."""
    path = os.path.expanduser(name)
    return os.path.isdir(path) or (glob.has_magic(path) and not os.path.exists(path))


def files_of(name: str | os.PathLike[str]) -> list[Path]:
    """The files of a folder or a pattern, in order of name."""
    path, shown = os.path.expanduser(name), printable(os.fspath(name))
    if os.path.isdir(path):
        # Writers keep their own records in files and folders such as _SUCCESS.
        below = [Path(each) for each in glob.glob("**", root_dir=path, recursive=True)]
        below = [each for each in below if not any(part[0] == "_" for part in each.parts)]
        files = [Path(path, each) for each in below if _is_table(each)]
        lack = f"The folder {shown} holds no .csv, .parquet or other table. Name files as part-*."
    else:
        files = [Path(each) for each in glob.glob(path, recursive=True)]
        lack = f"There is no file {shown}. Check the name and the folder."
    files = sorted(each for each in files if each.is_file() and each.stat().st_size)
    if not files:
        raise GaintreeError(lack)
    return files


def all_files(names: Iterable[str | os.PathLike[str]]) -> list[str | os.PathLike[str]]:
    """These inputs, with each folder or pattern as its files: what no output may replace."""
    return [file for name in names for file in (files_of(name) if is_many(name) else [name])]


def _is_table(path: Path) -> bool:
    return path.name.lower().removesuffix(".gz").endswith(_TABLE_SUFFIXES)


def folder_columns(file: Path, name: str | os.PathLike[str]) -> dict[str, str | None]:
    """The columns that folders such as year=2024 give a file, below the folder that was named."""
    named = Path(name).expanduser().parts
    depth = next((at for at, part in enumerate(named) if glob.has_magic(part)), len(named))
    pairs = [part.split("=", 1) for part in file.parts[depth:-1] if "=" in part]
    return {unquote(key): None if text == _NO_VALUE else unquote(text) for key, text in pairs}
