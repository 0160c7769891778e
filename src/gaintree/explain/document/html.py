"""A document as an HTML fragment that needs no script and no network."""

from collections.abc import Sequence
from html import escape

from gaintree.display import printable
from gaintree.explain.document.blocks import FRACTION, Block, Formula, Heading, Table

STYLE = """
.gaintree-document h4 { font-size: 1.1em; }
.gaintree-document h5 { font-size: 1em; margin: 1.2em 0 .4em; }
.gaintree-document table { border-collapse: collapse; margin: .6em 0; width: auto; }
.gaintree-document th, .gaintree-document td { padding: .15em .7em; text-align: right; }
.gaintree-document th { border-bottom: 1px solid; }
.gaintree-document .words { text-align: left; }
.gaintree-document .formula { margin: .4em 0 .4em .7em; }
.gaintree-document .fraction {
  display: inline-flex; flex-direction: column; vertical-align: middle; text-align: center;
  margin: 0 .15em; font-size: .85em; line-height: 1.25;
}
.gaintree-document .bar { border-top: 1px solid; height: 0; overflow: hidden; }
"""

_PAGE = """<!doctype html>
<html lang="{lang}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ max-width: 52em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; }}
h3 {{ font-size: 1.5em; }}
svg {{ max-width: 100%; height: auto; }}
h3, h4, h5, .gaintree-document:has(+ svg) {{ break-after: avoid; }}
svg, table, .formula {{ break-inside: avoid; }}
@page {{ margin: 18mm; }}
@media print {{ body {{ margin: 0; font-size: 10pt; }} svg {{ zoom: .75; }} }}
</style>
{body}
</html>"""

# Without the style this still reads as a/b.
_STACKED = r'<span class="fraction"><span>\1</span><span class="bar">/</span><span>\2</span></span>'


def to_html(blocks: Sequence[Block]) -> str:
    # The other two classes keep a notebook from reading dollar signs in names as mathematics.
    opening = '<div class="gaintree-document tex2jax_ignore mathjax_ignore">'
    return "\n".join([opening, *map(_block, blocks), "</div>"])


def to_page(title: str, body: str, lang: str) -> str:
    """A whole page round some markup."""
    return _PAGE.format(lang=lang, title=_text(title), body=body)


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        tag = f"h{block.level + 2}"  # below the headings of the page around it
        return f"<{tag}>{_text(block.text)}</{tag}>"
    if isinstance(block, Formula):
        steps = FRACTION.sub(_STACKED, _text(" = ".join(block.steps)).replace("-", "&minus;"))
        steps = steps.replace("log2", "log<sub>2</sub>")
        return f'<p class="formula">{_text(block.name)} = {steps}</p>'
    if isinstance(block, Table):
        header = _row("th", block.header, block.words)
        rows = "\n".join(_row("td", row, block.words) for row in block.rows)
        return f"<table><thead>{header}</thead><tbody>\n{rows}\n</tbody></table>"
    return f"<p>{_text(block)}</p>"


def _row(tag: str, cells: Sequence[str], words: tuple[int, ...]) -> str:
    openings = (f'{tag} class="words"' if place in words else tag for place in range(len(cells)))
    marked = (f"<{each}>{_text(cell)}</{tag}>" for each, cell in zip(openings, cells, strict=True))
    return f"<tr>{''.join(marked)}</tr>"


def _text(text: str) -> str:
    return escape(printable(text))
