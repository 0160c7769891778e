"""What a kernel refers to, and a stamp that changes whenever its compiled code would."""

import hashlib
import opcode
import zlib
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, get_args

import numpy as np

# The attribute that marks a function as a kernel, a helper, an inline helper or a primitive.
ROLE = "jit_role"
_LOAD_GLOBAL = opcode.opmap["LOAD_GLOBAL"]


def role_of(value: Any) -> str | None:
    return getattr(value, ROLE, None) if callable(value) else None


def source_of(value: Any) -> Callable[..., Any]:
    """The plain function of a kernel or helper."""
    return getattr(value, "__wrapped__", value)


def is_own_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and value.__name__.startswith("gaintree")


def globals_in(function: Callable[..., Any], namespace: dict[str, Any]) -> dict[str, Any]:
    """The part of a namespace that the function loads. `dis` would slow every start by 30 ms."""
    code = function.__code__
    instructions = zip(code.co_code[::2], code.co_code[1::2], strict=True)
    names = [code.co_names[each >> 1] for step, each in instructions if step == _LOAD_GLOBAL]
    return {name: namespace[name] for name in names if name in namespace}


def members_in(function: Callable[..., Any], module: ModuleType) -> dict[str, Any]:
    """The members of a module that the function may use."""
    members = vars(module)
    return {name: members[name] for name in function.__code__.co_names if name in members}


@cache
def stamp(function: Callable[..., Any]) -> str:
    """Covers the function's code and types, and the constants and helpers that it uses."""
    code = function.__code__
    parts: list[Any] = [function.__qualname__, code.co_code, code.co_consts, code.co_names]
    parts += map(_describe_value, function.__defaults__ or ())
    parts += map(_describe_type, function.__annotations__.values())
    for value in globals_in(function, function.__globals__).values():
        if is_own_module(value):
            parts += map(_describe_value, members_in(function, value).values())
        else:
            parts.append(_describe_value(value))
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _describe_value(value: Any) -> Any:
    if role_of(value):
        return role_of(value), stamp(source_of(value))
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, zlib.crc32(value.data)
    if isinstance(value, int | float | tuple | type | np.number):
        return value
    return None


@cache
def _describe_type(annotation: Any) -> Any:
    fields = getattr(annotation, "__annotations__", {})
    described = [(name, _describe_type(each)) for name, each in fields.items()]
    return repr(annotation), described, [_describe_type(each) for each in get_args(annotation)]
