"""A document as Markdown, with its formulas in LaTeX."""

import re
from collections.abc import Sequence

from gaintree.display import printable
from gaintree.explain.document.blocks import FRACTION, Block, Formula, Heading, Table

# Markup anywhere; what opens a tag or an entity; what some renderers turn into a link.
_INLINE = re.compile(r"[\\`*\[\]|$~#@^{]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.I)
_TAG_OR_ENTITY = re.compile(r"<(?![= ])|&(?! )")
_LIST_OR_QUOTE = re.compile(r"^(\d*)([-+>=.)])")


def escape(text: str) -> str:
    """Text that Markdown shows as typed, in a paragraph, a heading or a table cell."""
    text = _INLINE.sub(r"\\\g<0>", printable(text).strip())
    return _TAG_OR_ENTITY.sub(lambda found: "&lt;" if found[0] == "<" else "&amp;", text)


def to_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * block.level} {escape(block.text)}"
    if isinstance(block, Formula):
        return f"{_paragraph(block.name)} $= {_latex(' = '.join(block.steps))}$"
    if isinstance(block, Table):
        rule = [":--" if place in block.words else "--:" for place in range(len(block.header))]
        rows = [map(escape, block.header), rule, *(map(escape, row) for row in block.rows)]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    return _paragraph(block)


def _paragraph(text: str) -> str:
    return _LIST_OR_QUOTE.sub(r"\1\\\2", escape(text))


def _latex(arithmetic: str) -> str:
    latex = FRACTION.sub(r"\\frac{\1}{\2}", arithmetic)
    latex = re.sub(r"log2\((\\frac\{[\d.]+\}\{[\d.]+\})\)", r"log2\1", latex)
    return latex.replace("log2", r"\log_2 ").replace("×", r"\times")
