"""A document as terminal text."""

import re
from collections.abc import Sequence

from gaintree.display import aligned, printable, width
from gaintree.explain.document.blocks import Block, Formula, Heading, Table

WIDTH = 100
_INDENT = "  "
_UNDERLINES = {1: "=", 2: "-"}
_BETWEEN_TERMS = re.compile(r"(?= [-+] )")
# Chinese has no spaces, so its lines end after punctuation.
_BETWEEN_WORDS = re.compile(r"(?= )|(?<=[，。；：、])")


def to_text(blocks: Sequence[Block]) -> str:
    lines: list[str] = []
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if lines and not (isinstance(previous, Formula) and isinstance(block, Formula)):
            lines.append("")
        lines += _lines(block)
    return "\n".join(lines)


def _lines(block: Block) -> list[str]:
    if isinstance(block, Heading):
        text = printable(block.text)
        if block.level not in _UNDERLINES:
            return [f"* {text}"]
        return [text, _UNDERLINES[block.level] * min(WIDTH, width(text))]
    if isinstance(block, Formula):
        return _formula_lines(block)
    if isinstance(block, Table):
        return _table_lines(block)
    return _fill(_BETWEEN_WORDS.split(printable(block)), "", "")


def _formula_lines(formula: Formula) -> list[str]:
    name = _INDENT + printable(formula.name)
    whole = " = ".join([name, *formula.steps])
    if width(whole) <= WIDTH:
        return [whole]
    margin = " " * min(width(name), WIDTH // 4)
    lines = []
    for place, step in enumerate(formula.steps):
        start = f"{margin if place else name} = "
        lines += _fill(_BETWEEN_TERMS.split(step), start, f"{margin}   ")
    return lines


def _table_lines(table: Table) -> list[str]:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    figures = set(range(len(table.header))) - set(table.words)
    return [_INDENT + line for line in aligned(rows, figures)]


def _fill(pieces: list[str], start: str, margin: str) -> list[str]:
    """Like textwrap, but by the width on screen, where a Chinese character takes two cells."""
    lines = [start + pieces[0]]
    for piece in pieces[1:]:
        if width(lines[-1]) + width(piece) > WIDTH:
            lines.append(margin + piece.removeprefix(" "))
        else:
            lines[-1] += piece
    return lines
