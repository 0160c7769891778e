"""The compiled forms of the primitives. This is the only code that follows addresses."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types

# Numba's stubs do not know how kernels call an intrinsic.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic

# The fields of a row of `Columns`.
_ADDRESS, _STRIDE, _ITEM_SIZE, _IS_FLOAT = range(4)
_LINE_BYTES = 64


def _extreme(comparison: str) -> Any:
    """Python's `min` or `max` of two numbers. Numba compiles its own for each pair of types."""

    def declare(typing: Any, one: Any, other: Any) -> Any:
        common = typing.unify_pairs(one, other)

        def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            first, second = arguments
            if isinstance(common, types.Float):
                wins = builder.fcmp_ordered(comparison, second, first)
            elif common.signed:
                wins = builder.icmp_signed(comparison, second, first)
            else:
                wins = builder.icmp_unsigned(comparison, second, first)
            return builder.select(wins, second, first)

        return common(common, common), build

    return _intrinsic(declare)


@_intrinsic
def _whole(_: Any, number: Any) -> Any:
    """Python's `int`. Numba's own would leave a narrow or unsigned integer as it is."""

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return context.cast(builder, arguments[0], number, types.int64)

    return types.int64(number), build


BUILTINS = {"min": _extreme("<"), "max": _extreme(">"), "int": _whole}


@_intrinsic
def trailing_zeros(_: Any, word: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.uint64), build


@_intrinsic
def bits_of(_: Any, value: Any) -> Any:
    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], ir.IntType(64))

    return types.uint64(types.float64), build


def _fetch(builder: Any, address: Any) -> None:
    pointer = ir.IntType(8).as_pointer()
    int32 = ir.IntType(32)
    shape = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
    # To read, into every level of the cache, as data.
    builder.call(function, [builder.inttoptr(address, pointer), int32(0), int32(3), int32(1)])


@_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        fields = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(arguments[1], builder.extract_value(fields.strides, 0))
        _fetch(builder, builder.add(builder.ptrtoint(fields.data, offset.type), offset))
        return context.get_dummy_value()

    return types.void(array, types.int64), build


@_intrinsic
def _prefetch_address(_: Any, address: Any) -> Any:
    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        _fetch(builder, arguments[0])
        return context.get_dummy_value()

    return types.void(types.int64), build


@_intrinsic
def _load(_: Any, address: Any, number_type: Any) -> Any:
    """The number of that NumPy type at an address, as a float64."""
    stored = number_type.dtype

    def build(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(stored).as_pointer())
        return context.cast(builder, builder.load(pointer, align=1), stored, types.float64)

    return types.float64(types.int64, number_type), build


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)  # type: ignore[call-overload]
def _number_at(address: int, item_size: int, is_float: int) -> float:
    if is_float:
        if item_size == 8:
            return _load(address, np.float64)
        return _load(address, np.float32)
    if item_size == 8:
        return _load(address, np.int64)
    if item_size == 4:
        return _load(address, np.int32)
    if item_size == 2:
        return _load(address, np.int16)
    return _load(address, np.int8)


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, _nrt=False)  # type: ignore[call-overload]
def _read_run(first: int, item_size: int, is_float: int, out: np.ndarray) -> None:
    # Callers go a block at a time, and the processor does not prefetch across pages.
    size = len(out) * item_size
    for ahead in range(size, 2 * size, _LINE_BYTES):
        _prefetch_address(first + ahead)
    for row in range(len(out)):
        out[np.uint64(row)] = _number_at(first + row * item_size, item_size, is_float)


def read_cell(columns: np.ndarray, column: int, row: int) -> float:
    address = columns[column, _ADDRESS] + row * columns[column, _STRIDE]
    return _number_at(address, columns[column, _ITEM_SIZE], columns[column, _IS_FLOAT])


def read_column(columns: np.ndarray, column: int, first_row: int, out: np.ndarray) -> None:
    stride = columns[column, _STRIDE]
    item_size = columns[column, _ITEM_SIZE]
    is_float = columns[column, _IS_FLOAT]
    first = columns[column, _ADDRESS] + first_row * stride
    # With a constant stride, the commonest columns are read a vector at a time.
    if stride == 8 and item_size == 8:
        _read_run(first, 8, is_float, out)
    elif stride == 4 and item_size == 4:
        _read_run(first, 4, is_float, out)
    elif stride == 1 and item_size == 1:
        _read_run(first, 1, 0, out)
    else:
        for row in range(len(out)):
            out[row] = _number_at(first + row * stride, item_size, is_float)


def prefetch_cells(columns: np.ndarray, column: int, first_row: int, n_rows: int) -> None:
    stride = columns[column, _STRIDE]
    address = columns[column, _ADDRESS] + first_row * stride
    stop = address + n_rows * stride
    while address < stop:
        _prefetch_address(address)
        address += max(stride, _LINE_BYTES)
