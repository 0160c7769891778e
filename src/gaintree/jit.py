"""Compiles and caches Numba kernels, and holds the intrinsics that they share."""

import gc
import hashlib
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import event, types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from gaintree import progress

Kernel = Callable[..., Any]

# Numba's stubs know neither all of its options nor how kernels call an intrinsic.
njit: Any = numba.njit
intrinsic: Callable[[Kernel], Kernel] = numba.extending.intrinsic

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _own_bytes(module: str) -> bytes:
    """Asks the module's loader, since the file may be inside a zip."""
    loaded: Any = sys.modules[module]
    return loaded.__loader__.get_data(loaded.__file__)


@cache
def _source_hash(module: str) -> str:
    """Covers a module's source, its constants, and the modules whose kernels or tuples it uses."""
    digest = hashlib.sha256(_own_bytes(module))
    for name, value in sorted(vars(sys.modules[module]).items()):
        is_tuple = isinstance(value, type) and issubclass(value, tuple)
        if isinstance(value, int | float):
            digest.update(f"{name}={value}".encode())
        elif is_tuple or value is kernel or value is helper or hasattr(value, "py_func"):
            home = value.__module__
            if home != module and home.startswith("gaintree"):
                digest.update(_source_hash(home).encode())
    return digest.hexdigest()


class _Cache(FunctionCache):
    def __init__(self, function: Kernel) -> None:
        """Numba's own stamp covers only the time of the kernel's own file."""
        super().__init__(function)
        checked = bool(sys.modules["numba.core.config"].BOUNDSCHECK)
        self._cache_file._source_stamp = _source_hash(function.__module__), checked

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba's own would first import its whole compiler, which takes a third of a second."""
        try:
            loaded = self._load_overload(sig, target_context)
            # Two processes that compile at once can leave one's code under the other's key.
            if loaded is None or loaded.signature.args == tuple(sig):
                return loaded
        except Exception:  # a damaged pickle can raise anything
            pass
        with suppress(OSError):
            self.flush()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # a full disk or a damaged index only costs a later compile
            super().save_overload(sig, data)


class _KernelLibrary(JITCodeLibrary):
    """Optimises once. Numba's earlier passes serve reference counting, which is off here."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _HelperLibrary(_KernelLibrary):
    """Only IR for kernels to link. Numba would make machine code at every level of calls."""

    codegen: Any = SimpleNamespace(set_env=lambda name, env: None)

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Compiler(Compiler):
    """Halves the time of the first compile."""

    def define_pipelines(self) -> Any:
        state = self.state
        library = _HelperLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), "gaintree")
        state.library.enable_object_caching()
        return super().define_pipelines()


def kernel(function: Kernel) -> Kernel:
    """A loop that Python calls. It is compiled on first use, cached, and frees the GIL.

    Kernels write to arrays that NumPy made. That spares them Numba's reference counting, which
    is slow both to compile and to run.
    """
    compiled = njit(pipeline_class=_Compiler, nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError, OSError):  # no folder can hold the cache
        compiled._cache = _Cache(function)
    return compiled


def helper(function: Kernel, **options: bool) -> Kernel:
    """A routine that only kernels call."""
    return njit(pipeline_class=_Compiler, no_cpython_wrapper=True, **options, **_OPTIONS)(function)


def inline(function: Kernel) -> Kernel:
    """A helper for inner loops, where a call would cost more than its work."""
    return helper(function, forceinline=True)


def _is_ours(compiling: Any) -> bool:
    """Numba tells every listener of every compile in the process."""
    return compiling.data["dispatcher"].py_func.__module__.startswith("gaintree.")


class _CompileNotice(event.Listener):
    stage = "Compiling, once only"
    depth, collects = 0, False

    def on_start(self, compiling: event.Event) -> None:
        if not _is_ours(compiling):
            return
        if not self.depth:
            # Compiling makes millions of objects, and collecting them takes a fifth of its time.
            self.collects = gc.isenabled()
            gc.disable()
        self.depth += 1
        progress.advance(self.stage, 0)

    def on_end(self, compiling: event.Event) -> None:
        if not _is_ours(compiling):
            return
        self.depth -= 1
        if not self.depth:
            progress.advance(self.stage, 1)
            if self.collects:
                gc.enable()


event.register("numba:compile", _CompileNotice())


@intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(word), build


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


@intrinsic
def add_four(_: Any, address: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Add to four consecutive float64 values with one vector instruction."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 4)
        pointer, added = builder.inttoptr(arguments[0], vector.as_pointer()), vector(ir.Undefined)
        for lane, value in enumerate(arguments[1:]):
            added = builder.insert_element(added, value, ir.IntType(32)(lane))
        builder.store(builder.fadd(builder.load(pointer, align=8), added), pointer, align=8)
        return context.get_dummy_value()

    return types.void(address, a, b, c, d), build


_TYPE_TAGS = {np.dtype(name): tag for tag, name in enumerate(("f8", "f4", "i8", "i4", "i2", "i1"))}


def addresses(columns: Sequence[np.ndarray]) -> np.ndarray:
    """(address, stride, type) of each column, for `read_column`. Keep the columns alive.

    One compiled kernel then reads every dtype, layout and read-only flag without a copy.
    """
    found = [(each.ctypes.data, each.strides[0], _TYPE_TAGS[each.dtype]) for each in columns]
    return np.array(found, np.int64).reshape(len(columns), 3)


@inline
def read_cell(address: int, tag: int) -> float:
    if tag == 0:
        return load(address, np.float64)
    if tag == 1:
        return np.float64(load(address, np.float32))
    if tag == 2:
        return np.float64(load(address, np.int64))
    if tag == 3:
        return np.float64(load(address, np.int32))
    return np.float64(load(address, np.int16) if tag == 4 else load(address, np.int8))


@helper
def read_column(
    places: np.ndarray, column: int, start: int, n_rows: int, out: np.ndarray, offset: int
) -> None:
    """Copy rows of one column, as float64, to out[offset:]."""
    stride, tag = places[column, 1], places[column, 2]
    first = places[column, 0] + start * stride
    for row in range(n_rows):
        out[np.uint64(offset + row)] = read_cell(first + row * stride, tag)
