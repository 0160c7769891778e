"""Compiles a kernel with Numba, for the types that its annotations declare.

The kernel and its helpers stay plain Python. What Numba compiles is a copy of each, whose globals
name the compiled helpers.
"""

import builtins
import gc
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, get_args

import numba
import numpy as np

from gaintree.jit import cache as files
from gaintree.jit import intrinsics, overrides, tuples
from gaintree.jit.dependencies import globals_in, is_own_module, members_in, role_of, source_of
from gaintree.jit.records import Record, scalar_type

Function = Callable[..., Any]


def load(function: Function) -> Function | None:
    """The compiled kernel, if the cache holds it for this machine."""
    content = files.read(function, overrides.machine())
    if content is None:
        return None
    _signature(function)  # which tells Numba of the tuples that the kernel takes
    return overrides.restored(function, content)


def compile_kernel(function: Function, role: str) -> Function:
    # Compiling makes millions of objects, and collecting them would take a fifth of its time.
    collects = gc.isenabled()
    gc.disable()
    try:
        compiled = overrides.compiled(_linked(function), _signature(function), role)
    finally:
        if collects:
            gc.enable()
    files.write(function, overrides.machine(), overrides.serialised(compiled))
    return compiled


@cache
def _compile_helper(function: Function, role: str) -> Function:
    return overrides.compiled(_linked(function), _signature(function), role)


def _linked(function: Function) -> Function:
    namespace = {"__name__": function.__module__, "__builtins__": builtins}
    for name, value in globals_in(function, intrinsics.BUILTINS | function.__globals__).items():
        namespace[name] = _compiled_form(value, function)
    return FunctionType(function.__code__, namespace)


def _compiled_form(value: Any, user: Function) -> Any:
    role = role_of(value)
    if role == "primitive":
        return _compiled_primitive(value)
    if role:
        return _compile_helper(source_of(value), "inline" if role == "inline" else "helper")
    if is_own_module(value):
        module = ModuleType(value.__name__)
        for name, member in members_in(user, value).items():
            setattr(module, name, _compiled_form(member, user))
        return module
    if type(value) is int:
        # Numba would give a variable that starts at this constant a type of that one value.
        return np.int64(value)
    return value


@cache
def _compiled_primitive(function: Function) -> Any:
    """An intrinsic serves as it is. A plain function gets the types that the primitive declares."""
    own = getattr(intrinsics, function.__name__)
    if not isinstance(own, FunctionType):
        return own
    return overrides.compiled(own, _signature(function), "inline")


def _signature(function: Function) -> tuple[Any, ...]:
    annotations = function.__annotations__
    return tuple(_numba_type(each) for name, each in annotations.items() if name != "return")


@cache
def _numba_type(annotation: Any) -> Any:
    if isinstance(annotation, type) and issubclass(annotation, tuple):
        fields = [_numba_type(each) for each in annotation.__annotations__.values()]
        tuples.register(annotation)
        return tuples.reference_type(annotation, fields)
    if isinstance(annotation, type) and issubclass(annotation, Record):
        return numba.from_dtype(annotation.layout)
    if isinstance(annotation, type) and issubclass(annotation, np.ndarray):
        return _numba_type(annotation.declared)  # type: ignore[attr-defined]
    if isinstance(annotation, type) and issubclass(annotation, np.generic):
        return numba.from_dtype(np.dtype(annotation))
    if get_args(annotation)[:1] == (np.ndarray,):
        _, element, n_dimensions = get_args(annotation)
        return numba.types.Array(_numba_type(element), n_dimensions, "C")
    return _numba_type(scalar_type(annotation))
