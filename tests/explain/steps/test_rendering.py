"""Users' names stay text in every form of a document."""

import re
from xml.etree import ElementTree

import polars as pl
import pytest
from markdown_it import MarkdownIt
from rich.cells import cell_len

import gaintree
from gaintree.explain.document import Formula, Heading, Table
from gaintree.explain.document.html import to_html
from gaintree.explain.document.markdown import to_markdown
from gaintree.explain.document.text import to_text

NAMES = [
    "<b>bold</b>",
    "a|b",
    "a\\|b\\",
    "*stars* and _lines_ in snake_case",
    "$5 to $10",
    "[link](page) ![image](x.png)",
    "`code` ~~gone~~",
    "R&D &amp; &#60;",
    "# one #",
    "- item",
    "1. first",
    "> quote",
    "\\frac{1}{2} 100%",
    "年龄（岁）",
]
PLAIN_TAGS = {"root", "h1", "p", "table", "thead", "tbody", "tr", "th", "td"}


def as_everything(name):
    return [Heading(name), name, Table([name, "n"], [[name, "1"]]), Formula(name, ["1"])]


@pytest.mark.parametrize("name", NAMES)
def test_markdown_shows_a_name_as_typed(name):
    markdown = to_markdown(as_everything(name))
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    elements = list(ElementTree.fromstring(f"<root>{html}</root>").iter())
    assert {each.tag for each in elements} <= PLAIN_TAGS
    texts = [each.text for each in elements if (each.text or "").strip()]
    assert texts == [name, name, name, "n", name, "1", f"{name} $= 1$"]
    assert len(re.findall(r"(?<!\\)\$", markdown)) == 2


@pytest.mark.parametrize("name", NAMES)
def test_html_shows_a_name_as_typed(name):
    texts = ElementTree.fromstring(to_html(as_everything(name))).itertext()
    assert [each for each in texts if each.strip()] == [*[name] * 3, "n", name, "1", f"{name} = 1"]


@pytest.mark.parametrize("render", [to_text, to_markdown, to_html])
def test_control_characters_are_written_out(render):
    text = render(as_everything("a\x1b[2Jb\nc"))
    assert "\x1b" not in text
    assert "b\nc" not in text


def test_latex_holds_only_arithmetic():
    table = pl.DataFrame({"a_b}\\x": ["#1", "^2", "^2"] * 4, "y": ["%", "{", "{"] * 4})
    markdown = gaintree.steps(table, "y", algorithm="c45").to_markdown()
    formulas = re.findall(r"\$(.*?)\$", markdown)
    assert r"= -\frac{4}{12} \log_2 \frac{4}{12} - \frac{8}{12} \log_2 \frac{8}{12}" in formulas[0]
    for formula in formulas:
        assert re.fullmatch(r"(\\frac|\\log_2|\\times|[-+=(){}/.\d ])+", formula)


def test_chinese_lines_up_and_wraps_by_its_width_on_screen():
    table = Table(["年龄", "rows"], [["青", "1"], ["middle", "1,024"]])
    assert len({cell_len(line) for line in to_text([table]).splitlines()}) == 1
    assert max(map(cell_len, to_text(["买计算机 " * 40]).splitlines())) <= 100
