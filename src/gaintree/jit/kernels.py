"""The decorators of kernels, and the choice between interpreting and compiling them.

Compiling takes many seconds. So until the cache holds a kernel, it runs as plain Python for as
long as the work is small. Both ways give the same results.
"""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

from gaintree import progress
from gaintree.jit import cache
from gaintree.jit.dependencies import ROLE

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

# A larger table is never interpreted.
_MOST_INTERPRETED_CELLS = 5_000
# Many small tasks add up, so after this long they are compiled too.
_MOST_INTERPRETED_SECONDS = 5.0
_NEVER_COMPILES = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")
_PREDICTION = ("gaintree.tree.traversal", "gaintree.schema.numbering")


@dataclass
class _Work:
    """What this process has asked of its kernels."""

    most_cells: int = 0
    interpreted_seconds: float = 0.0

    @property
    def is_small(self) -> bool:
        if self.most_cells > _MOST_INTERPRETED_CELLS:
            return False
        return self.interpreted_seconds < _MOST_INTERPRETED_SECONDS


_work = _Work()
_lock = threading.RLock()
_kernels: list["Kernel[..., Any]"] = []


def expect_cells(n_cells: int) -> None:
    """Say that kernels are about to work on a table of this size."""
    _work.most_cells = max(_work.most_cells, n_cells)


class Kernel(Generic[Arguments, Result]):
    """Compiled, it frees the GIL and takes only the types that it declares."""

    def __init__(self, function: Callable[Arguments, Result], role: str) -> None:
        update_wrapper(self, function)
        setattr(self, ROLE, role)
        self.function = function
        self._role = role
        self._run: Callable[..., Result] = self._run_until_compiled
        _kernels.append(self)

    def __call__(self, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        assert not named, "A kernel takes its arguments by position."
        return self._run(*arguments)

    @cached_property
    def _was_cached(self) -> bool:
        return cache.holds(self.function)

    def _run_until_compiled(self, *arguments: Any) -> Result:
        if _NEVER_COMPILES or (_work.is_small and not self._was_cached):
            return self._interpret(arguments)
        with _lock:
            if not self._load():
                compile_together(self._companions())
        return self._run(*arguments)

    def _companions(self) -> list["Kernel[..., Any]"]:
        """All kernels are compiled at once, so that no later algorithm waits again.

        But a process that only predicts need not wait for the learner.
        """
        if self.function.__module__ in _PREDICTION:
            return [each for each in _kernels if each.function.__module__ in _PREDICTION]
        return _kernels

    def _interpret(self, arguments: Any) -> Result:
        start = time.perf_counter()
        # Compiled code overflows and divides by zero in silence too.
        with np.errstate(all="ignore"):
            result = self.function(*arguments)  # type: ignore[call-arg]
        _work.interpreted_seconds += time.perf_counter() - start
        return result

    def _load(self) -> bool:
        """Whether the kernel is now compiled."""
        from gaintree.jit import compiler

        if self._run == self._run_until_compiled:
            self._run = compiler.load(self.function) or self._run
        return self._run != self._run_until_compiled


def compile_together(kernels: list[Kernel[..., Any]] = _kernels) -> None:
    """Compile those of the kernels that the cache lacks: by default, of all that are imported."""
    from gaintree.jit import compiler

    progress.advance(progress.COMPILING, 0)
    try:
        for each in [each for each in kernels if not each._load()]:
            each._run = compiler.compile_kernel(each.function, each._role)
    finally:
        progress.advance(progress.COMPILING, 1)


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """A loop that Python calls. It cannot allocate, so it writes to arrays that it is given."""
    return Kernel(function, "kernel")


def vectorised_kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """A kernel of long, simple loops. Vectorising short ones would only slow them."""
    return Kernel(function, "vectorised")


def helper(function: Function) -> Function:
    """A function that kernels call. Called from Python, it is interpreted."""
    setattr(function, ROLE, "helper")
    return function


def inline(function: Function) -> Function:
    """A helper for inner loops, where a call would cost more than its work."""
    setattr(function, ROLE, "inline")
    return function


def primitive(function: Function) -> Function:
    """A helper that is compiled as the function of the same name in `intrinsics`."""
    setattr(function, ROLE, "primitive")
    return function
