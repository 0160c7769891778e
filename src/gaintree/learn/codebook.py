"""What the codes of a table mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gaintree.errors import GaintreeError
from gaintree.learn.bins import Bins
from gaintree.learn.lookup import Lookup, build_lookup
from gaintree.schema.schema import Schema

MOST_CELLS_IN_A_COLUMN = 2**28


@dataclass(frozen=True)
class Codebook:
    """What the codes mean. Code 0 is missing, and a level or a bin is its index plus 1."""

    schema: Schema
    bins: Sequence[Bins | None]  # None for a column with levels

    @cached_property
    def n_codes(self) -> np.ndarray:
        pairs = zip(self.schema.columns, self.bins, strict=True)
        return np.array([1 + len(b.tops if b else c.levels) for c, b in pairs], np.int64)

    @cached_property
    def first_code(self) -> np.ndarray:
        """Where each column starts when all codes are laid end to end, and where they end."""
        return np.append(0, self.n_codes.cumsum())

    @property
    def n_classes(self) -> int:
        return len(self.schema.label.classes)

    @cached_property
    def class_bits(self) -> int:
        return (self.n_classes - 1).bit_length()

    @cached_property
    def first_cell(self) -> np.ndarray:
        """Where each column starts in a dense count table, and where the last one ends."""
        sizes = self.n_codes << self.class_bits
        if sizes.max(initial=0) > MOST_CELLS_IN_A_COLUMN:
            column = int(sizes.argmax())
            raise GaintreeError(
                f"{self.schema.columns[column].name!r} has {self.n_codes[column] - 1:,} values, "
                f"too many to count against {self.n_classes:,} classes. Leave it out with `ignore`."
            )
        return np.append(0, sizes.cumsum())

    @cached_property
    def widest(self) -> int:
        """The most cells that one column has in a dense count table."""
        return int(self.n_codes.max(initial=1)) << self.class_bits

    @cached_property
    def numeric(self) -> np.ndarray:
        return np.array([each is not None for each in self.bins], bool)

    @cached_property
    def inexact(self) -> np.ndarray:
        return np.array([bool(each and not each.exact) for each in self.bins], bool)

    @cached_property
    def is_time(self) -> np.ndarray:
        return np.array([column.kind == "datetime" for column in self.schema.columns], bool)

    @cached_property
    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The greatest and the least value of each code, and where each column's codes start."""
        sizes = np.where(self.numeric, self.n_codes, 0)
        start, below_all = sizes.cumsum() - sizes, np.array([-np.inf])
        parts = [part for each in self.bins if each for part in (below_all, each.tops)]
        tops = np.concatenate([*parts, below_all])
        bottoms = tops.copy()
        ranges = np.repeat(self.inexact, sizes).nonzero()[0]
        bottoms[ranges] = np.nextafter(tops[ranges - 1], np.inf)
        return tops, bottoms, start

    @property
    def dtype(self) -> np.dtype:
        return np.min_scalar_type(max(self.n_codes.max(initial=1), self.n_classes) - 1)

    @cached_property
    def lookup(self) -> Lookup:
        return build_lookup(self.bins)
