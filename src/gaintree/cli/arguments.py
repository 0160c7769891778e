"""Flags, generated from the option dataclasses, and a parser whose errors are short."""

import argparse
import csv
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from typing import Any, NoReturn

from gaintree.errors import GaintreeError
from gaintree.language import ENGLISH, LANGUAGES
from gaintree.options import ALGORITHMS, algorithm_named

_GROUP_TITLES = {
    "ReadOptions": "reading the file",
    "ColumnOptions": "columns",
    "LearnOptions": "learning",
}


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # A script that relied on an abbreviation would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        message = message[0].upper() + message[1:].rstrip(".")
        raise GaintreeError(f"{message}. See '{self.prog} --help'.")

    @property
    def flags(self) -> list[str]:
        return [each for action in self._actions for each in action.option_strings]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_options(
    parser: argparse.ArgumentParser, options: type, without: Collection[str] = ()
) -> None:
    """Add a flag for each field of an options dataclass, grouped by the class that declares it."""
    declared = {field.name: field for field in fields(options) if field.name not in without}
    for owner in reversed(options.__mro__):
        own = [name for name in getattr(owner, "__annotations__", ()) if name in declared]
        if own:
            group = parser.add_argument_group(_GROUP_TITLES.get(owner.__name__, "more options"))
            for name in own:
                group.add_argument(flag(name), **_settings(declared.pop(name)))


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a file, folder or pattern, or - for stdin")


def add_target(parser: argparse.ArgumentParser, required: bool = True) -> None:
    parser.add_argument("--target", required=required, metavar="COL", help="the column to predict")


def add_cluster(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("a Dask cluster")
    group.add_argument("--scheduler", metavar="ADDRESS", help="use the cluster at tcp://host:port")
    group.add_argument(
        "--workers", type=whole_number(1), metavar="N", help="start N workers on this machine"
    )


def given_options(arguments: argparse.Namespace, options: type) -> dict[str, Any]:
    """The options that the user typed, as keywords for that dataclass."""
    typed = vars(arguments)
    return {field.name: typed[field.name] for field in fields(options) if field.name in typed}


def whole_number(least: int) -> Callable[[str], int]:
    """An argument type that refuses anything below `least`."""

    def convert(text: str) -> int:
        if _integer(text) < least:
            raise argparse.ArgumentTypeError(f"expected {least} or more, not {text}")
        return int(text)

    return convert


def _argument_type(convert: Callable[[str], Any], expected: str) -> Callable[[str], Any]:
    """The conversion, with an error that says what was expected."""

    def checked(text: str) -> Any:
        try:
            return convert(text)
        except (ValueError, csv.Error):
            raise argparse.ArgumentTypeError(f"expected {expected}, not {text!r}") from None

    return checked


_integer = _argument_type(int, "a whole number")
_number = _argument_type(float, "a number")
_algorithm = _argument_type(algorithm_named, f"one of {', '.join(ALGORITHMS)}")
# A name that holds a comma goes in double quotes, as in a CSV file.
names = _argument_type(lambda x: next(csv.reader([x], skipinitialspace=True)), "names as a,b,c")


class _AddToMapping(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, text: Any, option_string: Any = None) -> None:
        name, equals, values = text.partition("=")
        if not (name and equals and values):
            raise argparse.ArgumentError(
                self, f"expected column=value or column=a,b,c, not {text!r}"
            )
        try:
            vars(namespace).setdefault(self.dest, {})[name] = names(values)
        except argparse.ArgumentTypeError as error:
            raise argparse.ArgumentError(self, str(error)) from None


def _words(text: str) -> list[str | dict[str, list[str]]]:
    """Words for every column, and after each column= the words for that column alone.

    A word that holds an equals sign is written with one more before it.
    """
    entries: list[str | dict[str, list[str]]] = []
    column = ""
    for word in names(text):
        if "=" in word:
            column, _, word = word.partition("=")
            if not word:
                raise argparse.ArgumentTypeError(f"expected a,b,c or column=a,b,c, not {text!r}")
        if column:
            entries.append({column: [word]})
        else:
            entries.append(word)
    return entries


_FORMS: dict[str, dict[str, Any]] = {
    "text": {"metavar": "TEXT"},
    "column": {"metavar": "COL"},
    "class": {"metavar": "CLASS"},
    "integer": {"type": _integer, "metavar": "N"},
    "number": {"type": _number, "metavar": "X"},
    "names": {"type": names, "action": "extend", "metavar": "A,B"},
    "mapping": {"action": _AddToMapping, "metavar": "COL=VALUE"},
    "words": {"type": _words, "action": "extend", "metavar": "[COL=]A,B"},
    "switch": {"action": argparse.BooleanOptionalAction},
}


def _settings(field: Field[Any]) -> dict[str, Any]:
    form = field.metadata["form"]
    help_text = field.metadata["help"]
    settings = dict(_FORMS[form])
    if choices := field.metadata["choices"]:
        settings = {"metavar": f"{{{','.join(choices)}}}"}
        if field.name == "algorithm":
            settings["type"] = _algorithm
        elif field.name != "criterion":  # the learner also takes scikit-learn's names for it
            settings["choices"] = choices
    if form == "switch" and field.default is False:
        settings = {"action": "store_true"}
    if form != "switch" and field.default is not None:
        help_text += f" (default: {field.default})"
    return {**settings, "default": argparse.SUPPRESS, "help": help_text.replace("%", "%%")}


def add_language(parser: argparse.ArgumentParser, subject: str) -> None:
    about = f"the language of {subject}; zh is a model-made translation (default: en)"
    parser.add_argument("--lang", choices=LANGUAGES, default=ENGLISH, help=about)
