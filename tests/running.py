"""Runs the command, in this process or in one of its own."""

import csv
import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import polars as pl

from gaintree.cli.main import main

COMMAND = [sys.executable, "-m", "gaintree"]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def table(self):
        names = next(csv.reader(io.StringIO(self.out)))  # Polars leaves "" doubled in a header
        return pl.read_csv(self.out.encode(), infer_schema=False, new_columns=names)


def attempt(*words):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        status = main([str(word) for word in words])
    return Outcome(status, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def run(*words):
    outcome = attempt(*words)
    assert outcome.status == 0, outcome.err
    return outcome


def refusal(*words):
    """The message of a command that must end as a user's mistake does."""
    outcome = attempt(*words)
    assert (outcome.status, outcome.out) == (2, "")
    message = outcome.err[outcome.err.index("error: ") :]
    assert len(message.splitlines()) <= 2
    return message


def spawn(*words, environment=(), **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
    return subprocess.Popen(
        [*COMMAND, *map(str, words)], env={**os.environ, **dict(environment)}, **settings
    )
