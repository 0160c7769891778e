"""The grower's own figures, laid out as a textbook works an example."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gaintree.atomic import PathName, write_text
from gaintree.errors import GaintreeError
from gaintree.explain.document import STYLE, Block, Document
from gaintree.explain.document.html import to_html, to_page
from gaintree.explain.steps import method, nodes, pruning, record
from gaintree.explain.steps.worksheet import Worksheet, read_numbered
from gaintree.language import ENGLISH, speaking, tr
from gaintree.notes import Note
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted

if TYPE_CHECKING:
    import polars as pl

__all__ = ["Steps", "read_numbered", "work_steps"]
_MOST_PICTURES = 15


@dataclass(frozen=True, eq=False, repr=False)
class Steps(Document):
    """How a tree was grown and pruned, node by node."""

    sheet: Worksheet
    draw: Callable[[Fitted], str] | None = None
    lang: str = ENGLISH

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.sheet.fitted.notes + self.sheet.notes

    def _sections(self) -> list[list[Block]]:
        steps = [nodes.blocks(self.sheet, node) for node in self.sheet.shown]
        ending = pruning.blocks(self.sheet) + nodes.result(self.sheet)
        return [method.blocks(self.sheet), *steps, ending]

    def blocks(self) -> list[Block]:
        with speaking(self.lang):
            return [block for section in self._sections() for block in section]

    def _repr_html_(self) -> str:
        """For a notebook: the tree so far is drawn after each split, and the result at the end."""
        with speaking(self.lang):
            return self._illustrated()

    def _illustrated(self) -> str:
        sheet = self.sheet
        start, *steps, ending = self._sections()
        draw = self.draw
        splits = sheet.trace.grown.path(sheet.shown[0].number)
        parts = [f"<style>{STYLE}</style>", to_html(start)]
        for node, blocks in zip(sheet.shown, steps, strict=True):
            parts.append(to_html(blocks))
            if draw and sheet.is_split(node) and len(splits) < _MOST_PICTURES:
                splits.append(node.number)
                parts += [to_html([tr("The tree so far:")]), draw(sheet.trace.tree_of(splits))]
        return "\n".join([*parts, to_html(ending), draw(sheet.fitted) if draw else ""])

    def save(self, path: PathName) -> None:
        """Write a handout.

        Parameters
        ----------
        path : path
            An .html page to print, which draws the tree as it grows; or an .md or .txt file.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.steps("examples/clinic.csv", "ill", algorithm="id3").save("handout.html")
        """
        suffix = Path(path).suffix.lower()
        if suffix == ".html":
            with speaking(self.lang):
                text = to_page(method.title(self.sheet), self._illustrated(), self.lang)
        elif suffix == ".md":
            text = self.to_markdown()
        elif suffix == ".txt":
            text = str(self)
        else:
            raise GaintreeError(
                f"Cannot save the steps as {path}. Name an .html, .md or .txt file."
            )
        write_text(path, f"{text}\n")

    def to_dict(self) -> dict[str, Any]:
        """Give the same steps as plain values, unrounded and with whole count tables.

        Examples
        --------
        >>> import gaintree
        >>> steps = gaintree.steps("examples/clinic.csv", "ill", algorithm="id3")
        >>> steps.to_dict()["nodes"][0]["winner"]
        'weight_range'
        """
        return record.to_dict(self.sheet) | {"notes": list(map(str, self.notes))}

    def to_frame(self) -> "pl.DataFrame":
        """Give a row for each candidate column at each step.

        Examples
        --------
        >>> import gaintree
        >>> steps = gaintree.steps("examples/clinic.csv", "ill", algorithm="id3")
        >>> steps.to_frame().filter("chosen")["column"][0]
        'weight_range'
        """
        return record.to_frame(self.sheet)


def work_steps(
    dataset: Dataset,
    options: Options,
    max_depth: int | None = None,
    node: int | None = None,
    full: bool = False,
    row_names: list[str] | None = None,
    draw: Callable[[Fitted], str] | None = None,
    lang: str = ENGLISH,
) -> Steps:
    """Work the steps from `node` (the root) to `max_depth` levels below it.

    With a node and no depth, that node alone. With neither, as deep as stays readable. Without
    `row_names`, no rows, values or rejected cuts are listed. `draw` gives a tree as SVG.
    """
    return Steps(Worksheet(dataset, options, max_depth, node, full, row_names), draw, lang)
