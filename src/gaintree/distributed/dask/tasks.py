"""Sends work to Dask as plain futures, which the scheduler can redo if a worker is lost."""

import pickle
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from gaintree.jit.arrays import for_kernels

Record = TypeVar("Record", bound=tuple[Any, ...])


class Call:
    """A function with its first arguments, as bytes.

    Dask would otherwise search the arguments for tasks, and hand over their arrays read-only,
    which kernels do not take.
    """

    def __init__(self, work: Callable[..., Any], *arguments: Any) -> None:
        self.__name__ = "gaintree_" + getattr(work, "func", work).__name__.strip("_")
        self._packed = pickle.dumps((work, arguments))

    def __call__(self, *inputs: Any) -> Any:
        work, arguments = pickle.loads(self._packed)
        return work(*arguments, *inputs)

    def on_each(self, client: Any, *inputs: Sequence[Any]) -> list[Any]:
        """A future for each item of the inputs, taken together. Items may be futures."""
        token = uuid4().hex
        keys = [(f"{self.__name__}-{token}", number) for number in range(len(inputs[0]))]
        return client.map(self, *inputs, key=keys)

    def on(self, client: Any, *inputs: Any) -> Any:
        return client.submit(self, *inputs, key=f"{self.__name__}-{uuid4().hex}")


def usable(record: Record) -> Record:
    """The same named tuple with arrays that the kernels take, as received ones may not be."""
    fields = [for_kernels(each) if type(each) is np.ndarray else each for each in record]
    return type(record)(*fields)
