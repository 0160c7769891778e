"""The page as a PDF, measured by Poppler."""

import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import gaintree

pytestmark = pytest.mark.skipif(
    not shutil.which("pdftohtml") and not os.environ.get("CI"), reason="Poppler is not installed"
)
ZOOM = 3  # the most that Poppler allows; it rounds sizes to whole units


def printed(page, tmp_path, **paper):
    """For each sheet, its pieces of text as (text, points)."""
    page.pdf(path=tmp_path / "page.pdf", **paper)
    command = ["pdftohtml", "-xml", "-stdout", "-i", "-noroundcoord", "-zoom", str(ZOOM)]
    result = subprocess.run([*command, tmp_path / "page.pdf"], capture_output=True, check=True)
    document = ElementTree.fromstring(result.stdout)
    points = {font.get("id"): float(font.get("size")) / ZOOM for font in document.iter("fontspec")}
    return [
        [("".join(text.itertext()), points[text.get("font")]) for text in sheet.iter("text")]
        for sheet in document.iter("page")
    ]


def assert_whole_and_legible(model, sheets):
    assert min(points for sheet in sheets for _, points in sheet) - 0.5 / ZOOM >= 8
    assert min(map(len, sheets)) >= 2
    texts = [" ".join(text for text, _ in sheet) for sheet in sheets]
    leaves = [int(number) for text in texts for number in re.findall(r"\bRule (\d+)", text)]
    assert sorted(leaves) == model.fitted.ends.tolist()
    assert sum(bool(re.search(r"Rule \d", text)) for text in texts) <= 2 + model.n_leaves // 20


def assert_no_box_is_cut(page, paper_height):
    """A figure that fits a sheet is never broken."""
    page.emulate_media(media="print")
    figures = page.locator(".paper figure:visible")
    heights = figures.evaluate_all("all => all.map(each => each.offsetHeight)")
    assert max(heights, default=0) <= paper_height


@pytest.mark.parametrize("landscape", [False, True])
@pytest.mark.parametrize("max_leaves", [None, 24])
def test_telco_prints_every_leaf_at_8_points(visit, telco_pages, tmp_path, max_leaves, landscape):
    model, html = telco_pages[max_leaves]
    width, height = (1032, 703) if landscape else (703, 1032)
    page = visit(html, width=width, height=height)
    page.click("#fold")
    assert_whole_and_legible(model, printed(page, tmp_path, format="A4", landscape=landscape))
    assert_no_box_is_cut(page, height)


@pytest.mark.parametrize("landscape", [False, True])
def test_a_split_of_many_branches_runs_over_sheets_of_letter(visit, tmp_path, landscape):
    table = {"shop": [f"shop {n}" for n in range(40)] * 6, "sold": list("abcdefgh") * 30}
    model = gaintree.train(table, "sold", algorithm="id3")
    sheets = printed(visit(model.report().html), tmp_path, format="Letter", landscape=landscape)
    assert model.n_leaves == 40
    assert_whole_and_legible(model, sheets)
