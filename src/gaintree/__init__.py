"""Turn a real table into one small decision tree that people can read, check and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaintree.errors import GaintreeError, GaintreeNote

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gaintree.api.check import check
    from gaintree.api.evaluate import compare, evaluate
    from gaintree.api.read_table import read_table
    from gaintree.api.report import report
    from gaintree.api.steps import steps
    from gaintree.api.train import load, train
    from gaintree.estimators import TreeClassifier, TreeRegressor
    from gaintree.model import Model, Rules

__all__ = [
    "GaintreeError",
    "GaintreeNote",
    "Model",
    "Rules",
    "TreeClassifier",
    "TreeRegressor",
    "check",
    "compare",
    "evaluate",
    "load",
    "read_table",
    "report",
    "steps",
    "train",
]

# Imported on first use, so that `gaintree --help` loads none of the heavy libraries.
_HOMES = {
    "Model": "model",
    "Rules": "model",
    "TreeClassifier": "estimators",
    "TreeRegressor": "estimators",
    "check": "api.check",
    "compare": "api.evaluate",
    "evaluate": "api.evaluate",
    "load": "api.train",
    "read_table": "api.read_table",
    "report": "api.report",
    "steps": "api.steps",
    "train": "api.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gaintree' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gaintree.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
