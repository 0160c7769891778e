"""The picture from the top down."""

from itertools import combinations

import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError

BOXES = """() => [...document.querySelectorAll("[data-node]")].map((node) => {
    const { left, right, top, bottom } = node.getBoundingClientRect();
    return [left, right, top, bottom];
})"""


def test_id3_is_drawn_with_columns_values_counts_and_entropy():
    table = pl.DataFrame({"sky": ["sun"] * 9 + ["<rain>"] * 5, "go": ["yes"] * 9 + ["no"] * 5})
    model = gaintree.train(table, "go", algorithm="id3")
    svg = model.to_svg()
    for words in (
        ">sky?<",
        ">&lt;rain&gt;<",
        ">no: 5, yes: 9<",
        ">entropy 0.940<",
        ">entropy 0.000<",
    ):
        assert words in svg
    assert "entropy" not in model.to_svg(style="report")
    with pytest.raises(GaintreeError, match="textbook"):
        model.to_svg(style="book")


@pytest.mark.parametrize("target", ["Status", "Amount"])
def test_children_lie_below_their_parents_and_nothing_overlaps(browser, examples, target):
    model = gaintree.train(examples / "credit.csv", target, algorithm="chaid")
    page = browser.new_page()
    page.set_content(model.to_svg(style="textbook"))
    boxes = dict(zip(model.fitted.tree.depth_first(0), page.evaluate(BOXES), strict=True))
    page.close()
    for node, parent in enumerate(model.fitted.tree.parent[1:], 1):
        assert boxes[node][2] > boxes[parent][3]
    for one, other in combinations(boxes.values(), 2):
        assert one[1] <= other[0] or other[1] <= one[0] or one[3] <= other[2] or other[3] <= one[2]
