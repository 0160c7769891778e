"""Turn a real table into one small decision tree that people can read, check and deploy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from gaintree.api.check import check
    from gaintree.api.evaluate import compare, evaluate
    from gaintree.api.hold_out import hold_out
    from gaintree.api.read_table import read_table
    from gaintree.api.report import report
    from gaintree.api.steps import steps
    from gaintree.api.train import load, train
    from gaintree.api.workbench import workbench
    from gaintree.errors import GaintreeError, GaintreeNote
    from gaintree.estimators import TreeClassifier, TreeRegressor
    from gaintree.model import Model, Rules

__all__ = ["GaintreeError", "GaintreeNote", "Model", "Rules", "TreeClassifier", "TreeRegressor"]
__all__ += ["check", "compare", "evaluate", "load", "read_table", "report", "steps", "train"]
__all__ += ["hold_out", "workbench"]

# Names are imported on first use, so that `gaintree --help` loads none of the heavy libraries.
# A function that is not listed here has a module of its own name in `api`.
_HOMES = {
    **dict.fromkeys(("GaintreeError", "GaintreeNote"), "errors"),
    **dict.fromkeys(("Model", "Rules"), "model"),
    **dict.fromkeys(("TreeClassifier", "TreeRegressor"), "estimators"),
    "compare": "api.evaluate",
    "load": "api.train",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'gaintree' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"gaintree.{_HOMES.get(name, f'api.{name}')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
