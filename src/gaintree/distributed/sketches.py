"""What one column holds, in a form that is small and adds across parts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from gaintree.io.parts import detached, stacked

_SUMS = ("cases", "weight", "weighed")
_HEAD_PER_VALUE = 2
_ORDINARY_VALUES = 32


@dataclass(frozen=True)
class Digest:
    """Each distinct value with its cases and weight or, where there are too many, some of them.

    Those are then the ones that a sample would miss and that decide a column's type: blanks,
    extremes, and a value of each shape.
    """

    values: pl.DataFrame  # value, cases, weight, and the cases that have any weight
    complete: bool

    @classmethod
    def of(cls, column: pl.Series, most: int, *amounts: np.ndarray) -> "Digest":
        """`amounts` are the cases and the weight of each row, unless all are 1."""
        column = column.alias("value")
        head = column.head(_HEAD_PER_VALUE * most)
        if len(head) < len(column) and head.n_unique() > most:
            found = cls._partial(column, most)
        else:
            if amounts:
                frame = pl.DataFrame({"value": column, "cases": amounts[0], "weight": amounts[1]})
                frame = frame.with_columns(weighed=pl.col("cases") * (pl.col("weight") > 0))
                sums = frame.group_by("value").sum()
            else:
                sums = column.value_counts(name="cases")
                sums = sums.with_columns(weight=pl.col("cases"), weighed=pl.col("cases"))
            found = cls(sums.with_columns(pl.col(_SUMS).cast(pl.Float64)), True)._capped(most)
        return cls(detached(found.values), found.complete) if column.dtype == pl.String else found

    @classmethod
    def merged(cls, digests: list["Digest"], most: int) -> "Digest":
        values = stacked([each.values for each in digests]).group_by("value").sum()
        return cls(values, all(each.complete for each in digests))._capped(most)

    def _capped(self, most: int) -> "Digest":
        values = self.values.sort("value", nulls_last=True)
        if self.complete and values.height <= most:
            return Digest(values, True)
        return Digest._partial(values["value"], most)

    @classmethod
    def _partial(cls, column: pl.Series, most: int) -> "Digest":
        # A column that is nearly all blank needs some ordinary values too.
        values = pl.concat([_witnesses(column, most), column.head(_ORDINARY_VALUES)])
        zeros = [pl.lit(0.0).alias(name) for name in _SUMS]
        return cls(values.to_frame().with_columns(zeros), False)


def _witnesses(column: pl.Series, most: int) -> pl.Series:
    if column.dtype == pl.Categorical:
        return _witnesses(column.cast(pl.String), most).cast(column.dtype)
    if column.dtype == pl.String:
        numbers = column.cast(pl.Float64, strict=False)
        found = [column.gather(_extremes(numbers))]
        if not (numbers.head(100) % 1 > 0).any():
            found.append(column.filter(column.str.contains(r"^0\d")).head(1))
        if numbers.null_count():
            found.append(_of_each_shape(column.filter(numbers.is_null()), most))
        return pl.concat(found)
    ordered = column.dtype.is_numeric() or column.dtype.is_temporal()
    found = [column.gather(_extremes(column.to_physical())) if ordered else column.clear()]
    return pl.concat([*found, column.clear(min(1, column.null_count()))])


def _extremes(numbers: pl.Series) -> list[int]:
    """Where the least and the greatest finite value are, and each kind that is not finite."""
    if numbers.dtype not in (pl.Float32, pl.Float64, pl.Int32, pl.Int64):
        numbers = numbers.cast(pl.Float64)
    values = numbers.to_numpy()
    ends = [int(values.argmin()), int(values.argmax())]
    if np.isfinite(values[ends]).all():
        return ends
    finite = np.isfinite(values)
    odd = np.flatnonzero(~finite & numbers.is_not_null().to_numpy())
    kinds = odd[np.unique(values[odd], return_index=True)[1]].tolist()
    if not finite.any():
        return kinds
    values = np.where(finite, values, values[finite.argmax()])
    ends = [int(values.argmin()), int(values.argmax())]
    return kinds + [end if finite[end] else int(finite.argmax()) for end in ends]


def _of_each_shape(words: pl.Series, most: int) -> pl.Series:
    """$1,200 and $3,450 have one shape. The shortest come first, as blanks and strays are short."""
    words = words.unique()
    if len(words) <= most // 2:
        return words
    shape = pl.col("value").str.replace_many(list("023456789"), ["1"] * 9)
    shapes = words.to_frame().group_by(shape=shape).agg(pl.col("value").max())
    length = pl.col("value").str.len_bytes().fill_null(0)
    return shapes.bottom_k(most // 2, by=[length, "value"])["value"]
