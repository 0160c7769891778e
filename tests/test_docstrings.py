"""The public API documents its parameters, and every docstring example runs."""

import doctest
import inspect
import re
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import gaintree

PACKAGE = Path(gaintree.__file__).parent
WITH_EXAMPLES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def public_api():
    """Each exported function and class, and the methods that gaintree gives those classes."""
    found = {}
    for name in gaintree.__all__:
        found[name] = exported = getattr(gaintree, name)
        for attribute, method in inspect.getmembers(exported, inspect.isfunction):
            if not attribute.startswith("_") and method.__module__.startswith("gaintree"):
                found[method.__qualname__] = method
    return found


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_run(module, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    results = doctest.testmod(import_module(module), optionflags=flags, verbose=False)
    assert results.attempted
    assert not results.failed


@pytest.mark.parametrize("name", public_api())
def test_a_public_name_is_documented_with_its_parameters(name):
    documented = public_api()[name]
    text = inspect.getdoc(documented) or ""
    assert text
    if inspect.isfunction(documented):
        entries = re.findall(r"^([\w*, ]+)(?: :.*)?$", text.partition("Parameters\n---")[2], re.M)
        listed = {*re.findall(r"\w+", " ".join(e for e in entries if e[0] != " ")), "self"}
        assert set(inspect.signature(documented).parameters) <= listed
