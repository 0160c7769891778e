"""gaintree workbench: grow and edit a tree by clicking."""

import argparse
from contextlib import suppress
from itertools import count
from pathlib import Path

from gaintree.cli import output
from gaintree.cli.arguments import add_data, add_options, add_target, given_options, whole_number
from gaintree.display import printable
from gaintree.options import Options

SUMMARY = "grow and edit a tree by clicking, in the browser"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [--model MODEL] [--test FILE] [-o OUT] [options]"
    add_data(parser)
    add_target(parser, required=False)
    add = parser.add_argument
    add("--model", metavar="MODEL", help="start from a saved tree")
    add("--bare", action="store_true", help="start from the root alone")
    add("--test", metavar="FILE", help="the test rows; by default a quarter of DATA")
    add("-o", "--output", metavar="OUT", help="where each change is saved; by default a new file")
    add("--port", type=whole_number(0), default=0, metavar="N", help="by default, any free one")
    add("--no-browser", action="store_true", help="only print the address")
    add_options(parser, Options)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.workbench import workbench

    path = Path(arguments.output) if arguments.output else _unused_path()
    bench = workbench(
        arguments.data,
        arguments.target,
        model=arguments.model,
        test=arguments.test,
        bare=arguments.bare,
        output=path,
        **given_options(arguments, Options),
    )
    output.say(f"Every change is saved to {printable(str(path))}.")
    with suppress(KeyboardInterrupt):
        bench.serve(arguments.port, not arguments.no_browser)


def _unused_path() -> Path:
    from gaintree.interactive.session import script_path

    paths = (Path(f"workbench{number if number > 1 else ''}.json") for number in count(1))
    return next(path for path in paths if not (path.exists() or script_path(path).exists()))
