import struct
import sys

import pytest
from awkward_tables import model_of_leaves

import gaintree
from gaintree.export import png

resvg_py = pytest.importorskip("resvg_py")


@pytest.fixture(scope="module")
def model():
    return gaintree.train({"plan": ["a", "b"] * 30, "churn": [0, 1] * 30}, "churn")


def test_the_image_is_the_picture_at_twice_its_size(model):
    image = model.to_png()
    width, height = struct.unpack(">II", image[16:24])
    assert image.startswith(b"\x89PNG")
    assert f'width="{width // 2}" height="{height // 2}"' in model.to_svg()
    assert image != resvg_py.svg_to_bytes(model.to_svg(), zoom=2, skip_system_fonts=True)


def test_without_the_library_the_error_names_the_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "resvg_py", None)
    with pytest.raises(gaintree.GaintreeError, match=r"gaintree\[png\]"):
        model.to_png()


def test_without_a_font_there_is_an_error_and_not_a_picture_without_words(model, monkeypatch):
    draw = resvg_py.svg_to_bytes
    monkeypatch.setattr(resvg_py, "svg_to_bytes", lambda svg: draw(svg, skip_system_fonts=True))
    with pytest.raises(gaintree.GaintreeError, match="needs a font"):
        model.to_png()


def test_a_huge_tree_is_refused(monkeypatch):
    monkeypatch.setattr(png, "_MOST_PIXELS", 1_000_000)
    with pytest.raises(gaintree.GaintreeError, match="Export it as SVG"):
        model_of_leaves(64).to_png()
