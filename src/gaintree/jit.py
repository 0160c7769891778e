"""Compiles kernels, and holds the primitives that several of them share."""

import sys
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import event, types
from numba.core.caching import FunctionCache

from gaintree import progress

Kernel = Callable[..., Any]
# Numba's stubs know neither all of its options nor how kernels call an intrinsic.
njit: Any = numba.njit
intrinsic: Callable[[Kernel], Kernel] = numba.extending.intrinsic


@cache
def _checksum(module: str) -> int:
    """Covers a module's source and that of every module whose kernels it imports."""
    total = zlib.crc32(Path(str(sys.modules[module].__file__)).read_bytes())
    homes = {
        value.__module__
        for value in vars(sys.modules[module]).values()
        if value is kernel or isinstance(value, numba.core.dispatcher.Dispatcher)
    }
    for home in sorted(homes - {module}):
        total ^= _checksum(home)
    return total


class _Cache(FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own would first import its whole compiler, which takes a third of a second."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Kernel) -> Kernel:
    """A loop that Python calls. It is compiled on first use, cached, and frees the GIL.

    Kernels write to arrays that NumPy made. That spares them Numba's reference counting, which
    is slow both to compile and to run.
    """
    # Numba's cache watches only the kernel's own file, so the name carries the rest.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}"
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with suppress(RuntimeError):  # no folder can hold the cache
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Kernel) -> Kernel:
    """A routine that only kernels call."""
    return njit(
        error_model="numpy",
        fastmath={"contract"},
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )(function)


class _CompileNotice(event.Listener):
    stage = "Compiling, once only"
    depth = 0

    def on_start(self, _: event.Event) -> None:
        self.depth += 1
        progress.advance(self.stage, 0)

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            progress.advance(self.stage, 1)


event.register("numba:compile", _CompileNotice())


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(word), build


@intrinsic
def reinterpret(_: Any, value: Any, number_type: Any) -> Any:
    """The same 64 bits as another type."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return number_type.instance_type(value, number_type), build


@intrinsic
def prefetch(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        call = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        builder.call(call, [builder.inttoptr(arguments[0], pointer), int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.void(address), build


@intrinsic
def load(_: Any, address: Any, number_type: Any) -> Any:
    """The number at an address; `number_type` is a NumPy type or an array's dtype."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        return builder.load(builder.inttoptr(arguments[0], pointer), align=1)

    return number_type.dtype(address, number_type), build


_TYPE_TAGS = {np.dtype(name): tag for tag, name in enumerate(("f8", "f4", "i8", "i4", "i2", "i1"))}


def addresses(columns: Sequence[np.ndarray]) -> np.ndarray:
    """(address, stride, type) of each column, for `read_column`. Keep the columns alive.

    One compiled kernel then reads every dtype, layout and read-only flag without a copy.
    """
    found = [(each.ctypes.data, each.strides[0], _TYPE_TAGS[each.dtype]) for each in columns]
    return np.array(found, np.int64).reshape(len(columns), 3)


@helper
def read_column(
    places: np.ndarray, column: int, start: int, n_rows: int, out: np.ndarray, offset: int
) -> None:
    """Copy rows of one column, as float64, to out[offset:]."""
    stride, tag = places[column, 1], places[column, 2]
    first = places[column, 0] + start * stride
    for row in range(n_rows):
        address = first + row * stride
        if tag == 0:
            value = load(address, np.float64)
        elif tag == 1:
            value = load(address, np.float32)
        elif tag == 2:
            value = load(address, np.int64)
        elif tag == 3:
            value = load(address, np.int32)
        elif tag == 4:
            value = load(address, np.int16)
        else:
            value = load(address, np.int8)
        out[np.uint64(offset + row)] = value
