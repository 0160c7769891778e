"""Records: named scalar fields that Python and kernels both read as attributes.

A kernel receives a record as one pointer, and an array of them as one array.
"""

from operator import itemgetter
from typing import Annotated, Any, ClassVar, Self, dataclass_transform, get_args

import numpy as np

Int32 = Annotated[int, np.int32]
UInt32 = Annotated[int, np.uint32]

# NumPy's stubs forbid subclasses of this, though NumPy has one itself.
_Void: Any = np.void
_SCALARS = {float: np.float64, int: np.int64, bool: np.bool_}


def scalar_type(annotation: Any) -> type:
    return _SCALARS.get(annotation) or get_args(annotation)[1]


def _field(name: str) -> property:
    def assign(record: np.void, value: Any) -> None:
        record[name] = value

    return property(itemgetter(name), assign)


@dataclass_transform(kw_only_default=True)
class Record(_Void):
    """A subclass declares its fields as a dataclass does.

    A record that is made by calling its class is read-only. Those in `zeros` can be changed.
    """

    layout: ClassVar[np.dtype]
    _defaults: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        annotations = cls.__annotations__
        fields = [(name, scalar_type(each)) for name, each in annotations.items()]
        cls.layout = np.dtype((cls, np.dtype(fields, align=True)))
        cls._defaults = {name: vars(cls).get(name) for name in annotations}
        for name in annotations:
            setattr(cls, name, _field(name))

    def __new__(cls, **fields: Any) -> Self:
        values = cls._defaults | fields
        if None in values.values():
            raise TypeError(f"{cls.__name__} lacks a field: {values}")
        array = np.array([tuple(values.values())], cls.layout)
        array.flags.writeable = False
        return array[0]

    @classmethod
    def zeros(cls, size: int) -> np.ndarray:
        return np.zeros(size, cls.layout)

    def replace(self, **changes: Any) -> Self:
        fields = dict(zip(self._defaults, self.item(), strict=True))
        return type(self)(**(fields | changes))
