"""A column before it has a type: the few forms that every kind of table is reduced to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np

from gaintree.display import exact_number
from gaintree.schema.schema import MISSING

# NumPy widens an index array before using it. In blocks of this size that copy stays in cache.
_BLOCK = 1 << 16
_PLAIN_TYPES = ({bool}, {int}, {float}, {timedelta}, {time})
_KERNEL_TYPES = frozenset(np.dtype(name) for name in ("f8", "f4", "i8", "i4", "i2", "i1"))
# Times of day are held as durations since midnight, under a dtype that is marked as such.
TIME_OF_DAY = np.dtype("m8[ns]", metadata={"since": "midnight"})


@dataclass
class Coded:
    """Each row as an index into `distinct`, or MISSING. Some values may be used by no row."""

    codes: np.ndarray
    distinct: list[Any]  # Python values of one type
    declared: Literal["category", "ordered"] | None = None
    _texts: list[str] | None = None

    @property
    def is_text(self) -> bool:
        return not self.distinct or isinstance(self.distinct[0], str)

    @property
    def texts(self) -> list[str]:
        if self.is_text:
            return self.distinct
        self._texts = self._texts or list(map(text_of, self.distinct))
        return self._texts

    def counts(self, weights: np.ndarray | None = None) -> np.ndarray:
        """The weight of each distinct value, and last that of the missing rows."""
        size = len(self.distinct) + 1
        total = np.zeros(size)
        step = max(_BLOCK, 8 * size)
        for start in range(0, len(self.codes), step):
            part = slice(start, start + step)
            shifted = np.add(self.codes[part], 1, dtype=np.intp)
            total += np.bincount(shifted, None if weights is None else weights[part], size)
        return np.concatenate([total[1:], total[:1]])

    def spread(self, per_value: np.ndarray, missing: float) -> np.ndarray:
        """Each row's entry in `per_value`."""
        lookup = np.empty(len(per_value) + 1, per_value.dtype)
        lookup[:-1] = per_value
        lookup[-1] = missing
        result = np.empty(len(self.codes), lookup.dtype)
        for start in range(0, len(result), _BLOCK):
            part = slice(start, start + _BLOCK)
            lookup.take(self.codes[part], out=result[part], mode="wrap")
        return result

    def recoded(self, new_codes: list[int], n_levels: int) -> np.ndarray:
        if new_codes == list(range(len(new_codes))):
            return self.codes.astype(code_type(n_levels), copy=False)
        if self.codes.itemsize == 1 and max(n_levels, len(new_codes)) <= 127:
            # Translating bytes is several times as fast as indexing. MISSING is the byte 255.
            lookup = bytes([code & 255 for code in new_codes]).ljust(256, b"\xff")
            return np.frombuffer(bytearray(self.codes.data).translate(lookup), np.int8)
        return self.spread(np.array(new_codes, code_type(n_levels)), MISSING)

    def first_row(self, chosen: np.ndarray) -> int:
        """The first row that holds one of the chosen distinct values."""
        return int(self.spread(chosen, False).argmax())


@dataclass
class Text:
    """A Polars column of strings that has not been hashed, as it may hold plain numbers."""

    series: Any
    hash_strings: Callable[[Any], Coded]

    @cached_property
    def coded(self) -> Coded:
        return self.hash_strings(self.series)


@dataclass
class Unusable:
    holds: str


# An array holds numbers, booleans, datetime64 or timedelta64.
Raw = np.ndarray | Coded | Text | Unusable


def code_type(n_levels: int) -> type[np.signedinteger]:
    if n_levels <= 127:
        return np.int8
    if n_levels <= 32767:
        return np.int16
    return np.int32


def text_of(value: Any) -> str:
    """A value as the name of a level."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return exact_number(value)
    if isinstance(value, timedelta):
        return exact_number(value.total_seconds())
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def kernel_numbers(values: np.ndarray) -> np.ndarray:
    """The same numbers in a type that the kernels read, without a copy if they already are."""
    if values.dtype in _KERNEL_TYPES:
        return values
    small = values.dtype.kind in "biu" and values.dtype.itemsize <= 2
    return values.astype(np.int32 if small else np.float64)


def only_used(coded: Coded) -> Coded:
    used = coded.counts()[:-1] > 0
    if used.all():
        return coded
    codes = coded.recoded((np.cumsum(used) - 1).tolist(), len(used))
    return Coded(codes, list(compress(coded.distinct, used)), coded.declared)


def take_rows(raw: Raw, rows: np.ndarray) -> Raw:
    if isinstance(raw, Coded):
        return replace(raw, codes=raw.codes[rows])
    if isinstance(raw, Text):
        return replace(raw, series=raw.series.gather(rows))
    return raw if isinstance(raw, Unusable) else raw[rows]


def as_coded(raw: np.ndarray | Coded | Text) -> Coded:
    if isinstance(raw, np.ndarray):
        return _code_array(raw)
    return raw.coded if isinstance(raw, Text) else raw


def from_array(array: np.ndarray, exact: bool = False) -> Raw:
    """`exact` keeps whole numbers whole even beside missing values, as a label needs."""
    kind = array.dtype.kind
    if kind in "fiubMm":
        return array
    if kind == "U":
        return _code_array(array)
    if kind in "OST":
        return from_objects(array.tolist(), exact)
    return Unusable("complex numbers" if kind == "c" else "records")


def in_seconds(durations: np.ndarray) -> np.ndarray:
    return durations / np.timedelta64(1, "s")


def from_objects(values: Sequence[Any], exact: bool = False) -> Raw:
    if values and set(map(type, values)) == {float}:
        return np.array(values)
    try:
        return settle(*_hash(values), exact)
    except TypeError:
        return Unusable("lists or other objects")


def settle(codes: np.ndarray, distinct: list[Any], exact: bool = False) -> Raw:
    """The form that suits hashed Python objects, going by the types among them."""
    coded = uniform(codes, distinct)
    first = coded.distinct[0] if coded.distinct else ""
    if exact or isinstance(first, str | bool):
        return coded
    values = coded.distinct
    dtype = np.dtype("m8[us]" if isinstance(first, timedelta) else "f8")
    if isinstance(first, date):
        values = list(map(_in_utc, values))
        dtype = np.dtype("M8[us]")
    elif isinstance(first, time):
        values = [datetime.combine(date.min, each, None) - datetime.min for each in values]
        dtype = TIME_OF_DAY
    return np.array([*values, None], dtype)[coded.codes]


def uniform(codes: np.ndarray, distinct: list[Any]) -> Coded:
    """Values of one plain type: None and its like become missing, and a mixture becomes text."""
    types = set(map(type, distinct))
    if types <= {str} or (types == {float} and all(value == value for value in distinct)):
        return Coded(codes, distinct)
    plain = [_plain(value) for value in distinct]
    known = [value for value in plain if value is not None]
    types = set(map(type, known))
    if types == {int, float}:
        known = [float(value) for value in known]
    elif types not in _PLAIN_TYPES and not all(issubclass(t, date) for t in types):
        known = [text_of(value) for value in known]
    index = {value: code for code, value in enumerate(dict.fromkeys(known))}
    if len(index) < len(plain):
        in_turn = iter(known)
        moved = [MISSING if value is None else index[next(in_turn)] for value in plain]
        codes = Coded(codes, plain).recoded(moved, len(index))
    return Coded(codes, list(index))


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, timedelta):
        return timedelta(value.days, value.seconds, value.microseconds)
    if isinstance(value, int):
        return value if abs(value) < 2**64 else str(value)
    if isinstance(value, float | Decimal):
        return None if value != value else float(value)
    return value


def _in_utc(moment: date) -> date:
    if isinstance(moment, datetime) and moment.tzinfo:
        return moment.astimezone(UTC).replace(tzinfo=None)
    return moment


def _hash(values: Sequence[Any]) -> tuple[np.ndarray, list[Any]]:
    index = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(index.__getitem__, values), code_type(len(index)), len(values))
    return codes, list(index)


def _code_array(array: np.ndarray) -> Coded:
    """Avoids sorting the rows when there are few values, as in labels."""
    kind = array.dtype.kind
    if kind == "b":
        return Coded(array.view(np.int8), [False, True])
    if kind in "Mm":
        array = array.astype(f"{kind}8[us]")
    if kind in "iu" and len(array):
        low = int(array.min())
        high = int(array.max())
        if high - low < 127:
            codes = (array - low if low else array).astype(np.int8, copy=False)
            return Coded(codes, list(range(low, high + 1)))
    if len(array) > _BLOCK and len(few := np.unique(array[:: len(array) // 1000])) <= 8:
        codes = np.full(len(array), MISSING, np.int8)
        for code, value in enumerate(few):
            codes += (array == value).view(np.int8) * np.int8(code + 1)
        if codes.min() >= 0:
            return Coded(codes, python_values(few))
    if kind == "U":
        return Coded(*_hash(array.tolist()))
    distinct, codes = np.unique(array, return_inverse=True)
    return uniform(codes.astype(code_type(len(distinct))), python_values(distinct))


def python_values(array: np.ndarray) -> list[Any]:
    # A float32 0.1 is the category 0.1, not 0.10000000149.
    return [float(str(each)) for each in array] if array.dtype == np.float32 else array.tolist()
