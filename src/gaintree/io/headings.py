"""A header of two rows, in which a heading spans several columns, as survey tools write it.

Respondent,Which do you eat?,,,Gender
,Kale,Leek,Peas,Response
"""

from collections.abc import Collection, Sequence

from gaintree.io.looks import Row, is_measure, is_missing

# One odd cell among data is no proof.
_LEAST_SIGNS = 2
# A column holds categories if it has this many cells for each value.
_CELLS_PER_CATEGORY = 3


class TwoRows:
    """Two rows that may be headings and their subheadings, with the first rows below them."""

    def __init__(self, upper: Row, lower: Row, body: Sequence[Row]) -> None:
        self._given = upper
        self._upper = [_cell(upper, at) for at in range(len(lower))]
        self._lower = [cell.strip() for cell in lower]
        self._body = body
        # For each column that has only a subheading, the column of the heading that spans it.
        self._heading_of: dict[int, int] = {}
        heading = None
        for at, name in enumerate(self._upper):
            if name:
                heading = at
            elif heading is not None and self._lower[at]:
                self._heading_of[at] = heading
        self._spanned = {*self._heading_of, *self._heading_of.values()}

    def names(self) -> Row:
        """The upper row, with each column that it leaves nameless as "heading: subheading"."""
        if not self._heading_of:
            return self._given
        names = [*self._given, *[""] * (len(self._lower) - len(self._given))]
        for at, heading in self._heading_of.items():
            name = f"{self._upper[heading]}: {self._lower[at]}"
            if name not in names:
                names[at] = name
        return names

    def lower_is_subheadings(self, missing: Collection[str]) -> bool:
        """Whether the lower row lies under spanning headings and is unlike the data."""
        if not self._heading_of:
            return False
        n_signs = 0
        for at, cell in enumerate(self._lower):
            if self._is_tick_box(at):
                n_signs += 1
                continue
            cells = self._column(at)
            values = {each for each in cells if not is_missing(each) and each not in missing}
            if not values:
                continue
            if is_missing(cell) or cell in missing:
                # A respondent's number has a heading and no subheading.
                if not cell and len(values) == len(cells):
                    n_signs += 1
            elif cell in values or (is_measure(cell) and any(map(is_measure, values))):
                return False
            elif all(map(is_measure, values)) or len(cells) >= _CELLS_PER_CATEGORY * len(values):
                n_signs += 1
        return n_signs >= _LEAST_SIGNS

    def lower_needs_upper(self) -> bool:
        """Whether the lower row cannot be the header alone, so that the upper is no title."""
        if not self._heading_of or sum(map(bool, self._upper)) < 2:
            return False
        if sum(map(self._is_tick_box, self._spanned)) >= _LEAST_SIGNS:
            return True
        first_with: dict[str, int] = {}
        for at, name in enumerate(self._lower):
            first = first_with.setdefault(name, at)
            is_namesake = self._heading_of.get(first, first) != self._heading_of.get(at, at)
            if name and is_namesake and self._column(first) != self._column(at):
                return True
        return False

    def _column(self, at: int) -> list[str]:
        return [_cell(row, at) for row in self._body]

    def _is_tick_box(self, at: int) -> bool:
        """A ticked box repeats its subheading, and any other is blank."""
        return at in self._spanned and set(self._column(at)) - {""} == {self._lower[at]}


def _cell(row: Row, at: int) -> str:
    if at < len(row):
        return row[at].strip()
    return ""
