"""Finds the verb, runs it, and turns whatever stops it into a line and an exit status."""

import argparse
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

import gaintree
from gaintree.cli import output
from gaintree.cli.arguments import Parser
from gaintree.cli.meter import drawing_progress
from gaintree.errors import GaintreeError, GaintreeNote

VERBS = (
    "train",
    "predict",
    "show",
    "edit",
    "workbench",
    "rules",
    "steps",
    "report",
    "export",
    "evaluate",
    "compare",
    "check",
)

# The last two are what a shell reports for a program that SIGINT or SIGPIPE ended.
FAILED = 1
MISTAKE = 2
INTERRUPTED = 130
PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except GaintreeError as mistake:
        output.error(str(mistake))
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except MemoryError:
        output.error("Out of memory. Try fewer rows, or leave columns out with `ignore`.")
        return FAILED
    except OSError as failure:
        where = f"{failure.filename}: " if failure.filename else ""
        output.error(f"{where}{failure.strerror or failure}.")
        return FAILED
    except SystemExit as stop:  # argparse has printed the help
        return int(stop.code or 0)
    return status or 0


def parser_for(verb: str) -> Parser:
    module = _module(verb)
    summary = module.SUMMARY
    parser = Parser(prog=f"gaintree {verb}", description=summary[0].upper() + summary[1:])
    module.add_arguments(parser)
    return parser


def _dispatch(words: list[str]) -> int | None:
    verb, *rest = words or ["--help"]
    if verb == "help" and rest:
        verb = rest[0]
        rest = ["--help"]
    if verb in ("-h", "--help", "help"):
        output.emit(_overview())
    elif verb == "--version":
        output.emit(f"gaintree {gaintree.__version__}")
    elif verb in VERBS:
        arguments = _parse(parser_for(verb), rest)
        with _showing_notes(), drawing_progress():
            return _module(verb).run(arguments)
    else:
        cure = _suggestion(verb, VERBS) or f"Commands: {', '.join(VERBS)}."
        raise GaintreeError(f"There is no command {verb!r}. {cure}")
    return None


def _module(verb: str) -> ModuleType:
    return import_module(f"gaintree.cli.{verb}")


def _parse(parser: Parser, words: list[str]) -> argparse.Namespace:
    output.know_flags(parser.flags)
    # argparse would first complain of the required flag that a misspelt one was meant to be.
    for word in words[: words.index("--")] if "--" in words else words:
        typed = word.partition("=")[0]
        if typed.startswith("--") and " " not in typed and typed not in parser.flags:
            cure = _suggestion(typed, parser.flags) or f"See '{parser.prog} --help'."
            raise GaintreeError(f"{parser.prog} has no option {typed}. {cure}")
    return parser.parse_args(words)


def _suggestion(typed: str, known: Sequence[str]) -> str:
    from difflib import get_close_matches

    near = get_close_matches(typed, known, n=1, cutoff=0.7)
    return f"Did you mean {near[0]}?" if near else ""


def _overview() -> str:
    verbs = "\n".join(f"  {verb:<11}{_module(verb).SUMMARY}" for verb in VERBS)
    return (
        f"usage: gaintree COMMAND ...\n\n{gaintree.__doc__}\n\ncommands:\n{verbs}\n\n"
        "for example:\n"
        "  gaintree train customers.csv --target churn -o model.json\n"
        "  gaintree predict model.json new.csv --why --top 100\n\n"
        "'gaintree COMMAND --help' lists a command's options. --version prints the version."
    )


@contextmanager
def _showing_notes() -> Iterator[None]:
    """Print each GaintreeNote once, as a plain line."""
    shown: set[str] = set()
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
            if not issubclass(category, GaintreeNote):
                show_other(message, category, *where, **more)
            elif str(message) not in shown:
                shown.add(str(message))
                output.note(str(message))

        warnings.simplefilter("always", GaintreeNote)
        warnings.showwarning = show
        yield
