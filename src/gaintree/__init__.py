"""Turn a real table into one small decision tree that people can read, check and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gaintree.errors import GaintreeError, GaintreeNote

__version__ = "0.1.0"

if TYPE_CHECKING:
    from gaintree.api.assessing import compare, evaluate
    from gaintree.api.reading import read_table
    from gaintree.api.reporting import report
    from gaintree.api.training import load, train
    from gaintree.api.working import steps
    from gaintree.estimator import TreeClassifier
    from gaintree.model import Model, Rules

__all__ = [
    "GaintreeError",
    "GaintreeNote",
    "Model",
    "Rules",
    "TreeClassifier",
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
    "TreeClassifier": "estimator",
    "compare": "api.assessing",
    "evaluate": "api.assessing",
    "load": "api.training",
    "read_table": "api.reading",
    "report": "api.reporting",
    "steps": "api.working",
    "train": "api.training",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gaintree' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gaintree.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
