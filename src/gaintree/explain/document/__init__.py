"""One small document model, shown as terminal text, Markdown or HTML."""

from typing import Any

from gaintree.explain.document.blocks import Block, Formula, Heading, Table
from gaintree.explain.document.html import STYLE, to_html
from gaintree.explain.document.markdown import to_markdown
from gaintree.explain.document.text import to_text

__all__ = ["STYLE", "Block", "Document", "Formula", "Heading", "Table"]


class Document:
    """A result that lays itself out once and so prints well everywhere."""

    def blocks(self) -> list[Block]:
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        raise NotImplementedError

    def to_markdown(self) -> str:
        """Write Markdown, with formulas in LaTeX.

        Examples
        --------
        >>> import gaintree
        >>> "| rule |" in gaintree.train("examples/churn.csv", "churn").rules().to_markdown()
        True
        """
        return to_markdown(self.blocks())

    def to_html(self) -> str:
        """Write an HTML fragment with no script, style or link. `STYLE` suits it.

        Examples
        --------
        >>> import gaintree
        >>> "<table" in gaintree.train("examples/churn.csv", "churn").rules().to_html()
        True
        """
        return to_html(self.blocks())

    def __str__(self) -> str:
        return to_text(self.blocks())

    def __repr__(self) -> str:
        return str(self)

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _repr_html_(self) -> str:
        return f"<style>{STYLE}</style>\n{self.to_html()}"
