"""What a user asks of one edit, and whether it makes sense."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from gaintree.declare import check_whole
from gaintree.errors import GaintreeError
from gaintree.io.names import loose
from gaintree.learn.stakes import resolve_positive
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import LEAF, MAX_DEPTH


class Request(NamedTuple):
    """What to do at a node. With no node, the tree is only refitted."""

    node: Any = None
    split: str | None = None
    prune: bool = False
    regrow: bool = False
    name: str | None = None
    branches: int | None = None
    predict: Any = None
    max_leaves: int | None = None
    max_depth: int | None = None
    ignore: Sequence[str] | None = None
    monotone: Mapping[str, Any] | None = None
    barred: Sequence[str] | None = None

    @property
    def changes_splits(self) -> bool:
        return self.split is not None or self.prune or self.regrow

    def wanted_columns(self, fitted: Fitted) -> list[int]:
        """Those whose new values the model learns: tested categories, and what a split may test.

        A split is parsed only once its column's values are read.
        """
        columns = fitted.schema.columns
        if self.regrow:
            return list(range(len(columns)))
        wanted = {index for index in fitted.used_columns if columns[index].kind == "category"}
        if self.split is not None:
            letters = _letters(self.split)
            wanted |= {at for at, column in enumerate(columns) if _letters(column.name) in letters}
        return sorted(wanted)

    def check(self, fitted: Fitted) -> None:
        self._check_limits()
        actions = (self.name, self.predict, self.monotone, self.barred)
        has_action = self.changes_splits or any(each is not None for each in actions)
        if self.node is None and not has_action:
            return
        if self.node is None or not has_action:
            raise GaintreeError(
                "An edit needs `node`, and `split`, `prune`, `regrow`, `predict` or `name`."
            )
        check_node(fitted, self.node)
        if not isinstance(self.split, str | None) or not isinstance(self.name, str | None):
            raise GaintreeError("`split` and `name` take text.")
        if self.name and re.search(r"[\ud800-\udfff]", self.name):
            raise GaintreeError(
                f"`name` is {self.name!r}, which is not valid Unicode. Type it again."
            )
        if self.prune and (self.regrow or self.split is not None):
            raise GaintreeError("`prune` makes the node a leaf. Leave out `split` and `regrow`.")
        if self.prune and fitted.tree.column[self.node] == LEAF:
            raise GaintreeError(
                f"Node {self.node} is already a leaf. Prune its parent to remove it."
            )
        if self.split is not None and fitted.tree.depth[self.node] >= MAX_DEPTH:
            raise GaintreeError(
                f"A path can have at most {MAX_DEPTH:,} tests. Split a higher node."
            )
        if self.regrow and fitted.recipe.prunes_on_validation:
            raise GaintreeError(
                "A model does not keep its validation table, so this one cannot regrow. "
                "Impose splits with `split`, or train it again."
            )
        if self.monotone and not fitted.recipe.is_binary:
            raise GaintreeError("`monotone` is for auto and cart, which split two ways.")

    def _check_limits(self) -> None:
        for name, least in (("branches", 2), ("max_leaves", 1), ("max_depth", 0)):
            if (value := getattr(self, name)) is not None:
                check_whole(name, value, least=least)
        if self.branches is not None and self.split is None:
            raise GaintreeError("`branches` needs the name of a column in `split`.")
        for name in ("max_leaves", "max_depth", "ignore"):
            if getattr(self, name) is not None and not self.regrow:
                raise GaintreeError(f"`{name}` limits a regrowth. Add `regrow`.")

    def decision(self, fitted: Fitted) -> float | None:
        """The index of the class, or the number, in `predict`. Empty text takes a decision back."""
        label = fitted.schema.label
        if isinstance(self.predict, str) and not self.predict.strip():
            return None
        if label.classes:
            try:
                return resolve_positive(self.predict, fitted.schema, fitted.totals)
            except GaintreeError as error:
                raise GaintreeError(str(error).replace("`positive`", "`predict`")) from None
        try:
            if label.outcomes and isinstance(self.predict, str) and "%" in self.predict:
                number = float(self.predict.strip().removesuffix("%")) / 100
            else:
                number = float(self.predict)
        except (TypeError, ValueError):
            number = math.nan
        if label.measure and not 0 <= number <= (1 if label.outcomes else math.inf):
            wanted = "a chance from 0 to 1" if label.outcomes else "a number of 0 or more"
            raise GaintreeError(f"`predict` is {self.predict!r}; give {wanted}.")
        if not math.isfinite(number):
            raise GaintreeError(f"`predict` is {self.predict!r}; give a number.")
        return number


def check_node(fitted: Fitted, node: Any) -> None:
    if isinstance(node, bool) or not isinstance(node, Integral):
        raise GaintreeError(f"`node` is {node!r}; give the number that the tree prints for it.")
    fitted.tree.check_node(int(node))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", loose(text))
