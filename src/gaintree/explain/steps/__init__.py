"""The grower's own figures, laid out as a textbook works an example."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gaintree.explain.document import Block, Document
from gaintree.explain.steps import closing, nodes, opening, record
from gaintree.explain.steps.working import Working, follow_grower
from gaintree.options import Options
from gaintree.schema.dataset import Dataset

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Document):
    """How a tree was grown and pruned, node by node."""

    working: Working

    @property
    def notes(self) -> tuple[str, ...]:
        return self.working.fitted.notes + self.working.notes

    def blocks(self) -> list[Block]:
        return [
            *opening.blocks(self.working),
            *(block for node in self.working.shown for block in nodes.blocks(self.working, node)),
            *closing.blocks(self.working),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The same steps as plain values, unrounded and with whole count tables."""
        return record.to_dict(self.working) | {"notes": list(self.notes)}

    def to_frame(self) -> "pl.DataFrame":
        """A row for each candidate column at each step."""
        return record.to_frame(self.working)


def work_steps(
    dataset: Dataset,
    options: Options,
    max_depth: int | None = None,
    node: int | None = None,
    full: bool = False,
) -> Steps:
    """Work the steps from `node` (the root) to `max_depth` levels below it.

    With a node and no depth, that node alone. With neither, as deep as stays readable. `full`
    shortens nothing unasked.
    """
    return Steps(follow_grower(dataset, options, max_depth, node, full))
