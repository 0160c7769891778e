"""A Python script that makes the workbench's model again."""

import ast
import os
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Origin(NamedTuple):
    """What the workbench was opened with. A table or model in memory has no path."""

    data: Any
    target: str | None
    test: Any
    model: Any
    options: Mapping[str, Any]
    reading: Mapping[str, Any]  # those of the options that an edit takes
    holds_out: bool
    model_rows: float | None  # that the given model had counted


def script_of(origin: Origin, edits: Sequence[Mapping[str, Any]], recounts: bool) -> str:
    lines = ['"""Repeats the edits that were made in the workbench."""', "", "import gaintree", ""]
    lines.append(_assigned("data", origin.data))
    if origin.test is not None:
        lines.append(_assigned("test", origin.test))
    options = (f"{name!r}: {_literal(value)}" for name, value in origin.options.items())
    lines.append(f"options = {{{', '.join(options)}}}")
    reading = [f"{name}=options[{name!r}]" for name in origin.reading]
    if origin.model is not None:
        lines += [_assigned("path", origin.model), "model = gaintree.load(path)"]
    rows = "data"
    if origin.holds_out:
        rows = "training"
        target = repr(origin.target) if origin.model is None else "model"
        lines.append(f"training, test = gaintree.hold_out(data, {target}, **options)")
    if origin.model is None:
        lines.append(f"model = gaintree.train({rows}, {origin.target!r}, **options)")
    else:
        lines.append(_call("refit", rows, *reading))
    for edit in edits:
        keywords = (f"{name}={value!r}" for name, value in edit.items())
        lines.append(_call("edit", rows, *keywords, *reading))
    if recounts:
        lines.append(_call("refit", "data", *reading))
    return "\n".join([*lines, "print(model)", ""])


def _call(method: str, *arguments: str) -> str:
    return f"model = model.{method}({', '.join(arguments)})"


def _assigned(name: str, source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return f"{name} = {os.fspath(source)!r}"
    return f"{name} = ...  # It was in memory. Give it here."


def _literal(value: Any) -> str:
    """An ellipsis stands for what has no literal, such as an array."""
    text = repr(os.fspath(value) if isinstance(value, os.PathLike) else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return "..."
    return text
