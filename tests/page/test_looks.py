"""Nothing overlaps or is cut off, by the browser's own measurements."""

import re

import numpy as np
import pytest
from awkward_tables import long_text_table, model_of_leaves
from small_models import report_svg

import gaintree

FAULTS = """() => {
  const svg = document.querySelector("svg[role=group]"), faults = [];
  const box = each => each.getBoundingClientRect();
  const within = (a, b) => a.left >= b.left - .5 && a.right <= b.right + .5
    && a.top >= b.top - .5 && a.bottom <= b.bottom + .5;
  const pieces = [...svg.querySelectorAll("[data-part=header] text, [data-part=more] text")];
  for (const part of svg.querySelectorAll("[data-part=card], [data-part=label]")) {
    const frame = part.querySelector("rect");
    pieces.push(frame);
    for (const text of part.querySelectorAll("text")) {
      if (!within(box(text), box(frame))) faults.push(`spills: ${text.textContent}`);
    }
    const texts = [...part.querySelectorAll("text")].map(box);
    if (texts.some((a, i) => i && a.left > texts[i - 1].left + 1 && a.left < texts[i - 1].right)) {
      faults.push(`crowded: ${part.textContent}`);
    }
  }
  const boxes = pieces.map(each => [box(each), each.parentNode.textContent])
    .filter(([each]) => each.width).sort(([a], [b]) => a.top - b.top);
  boxes.forEach(([a, name], index) => {
    if (!within(a, box(svg))) faults.push(`cut off: ${name}`);
    for (let next = index + 1; boxes[next]?.[0].top < a.bottom - 1; next++) {
      const [b, other] = boxes[next];
      if (a.left < b.right - .5 && b.left < a.right - .5) faults.push(`${name} on ${other}`);
    }
  });
  return boxes.length ? faults : ["nothing is drawn"];
}"""
OVERHANG = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def long_text_model(**options):
    table = long_text_table()
    return gaintree.train(table, table.columns[-1], categorical=table.columns[:1], **options)


MODELS = {
    "telco": lambda folder: gaintree.train(folder("shared") / "raw/telco_churn.csv", "Churn"),
    "soybean": lambda folder: gaintree.train(
        folder("shared") / "j48/soybean.arff", "class", algorithm="c45"
    ),
    "chinese": lambda folder: gaintree.train(
        folder("examples") / "buys_computer_zh.csv", "买计算机", count="计数", algorithm="id3"
    ),
    "numbers": lambda folder: gaintree.train(folder("examples") / "churn.csv", "total_day_charge"),
    "one leaf": lambda _: gaintree.train({"x": [1, 2, 3], "y": ["a", "a", "a"]}, "y"),
    "256 leaves": lambda _: model_of_leaves(256),
    "long text": lambda _: long_text_model(),
    "long text, many branches": lambda _: long_text_model(algorithm="id3", max_depth=1),
}


@pytest.mark.parametrize("name", MODELS)
def test_nothing_overlaps_or_is_cut_off(visit, request, name):
    model = MODELS[name](request.getfixturevalue)
    page = visit(gaintree.report(model, steps=name == "chinese").html)
    assert page.evaluate(FAULTS) == []
    if model.n_leaves > 1:
        page.click("#unfold")
        assert (
            page.locator("#viewport [data-node]:not([display])").count()
            == model.fitted.tree.n_nodes
        )
        assert page.evaluate(FAULTS) == []
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(OVERHANG) == 0


def test_text_still_fits_in_a_wider_font(visit, churn):
    for model in (churn, long_text_model()):
        page = visit(
            f"<meta charset=utf-8><style>text{{font-family:'DejaVu Sans'}}</style>{model.to_svg()}"
        )
        assert page.evaluate(FAULTS) == []


def test_the_measuring_notices_text_that_does_not_fit(visit, churn):
    page = visit(f"<meta charset=utf-8><style>text{{font-size:20px}}</style>{churn.to_svg()}")
    assert any(fault.startswith("spills") for fault in page.evaluate(FAULTS))


def assert_legible_on_a_slide(visit, model):
    """A 16:9 slide is 960 by 540 points."""
    style = "<style>body{margin:0} svg{width:100vw;height:100vh}</style>"
    page = visit(f"<meta charset=utf-8>{style}{model.to_svg()}", width=960, height=540)
    sizes = page.locator("text").evaluate_all(
        "all => all.map(each => each.getAttribute('font-size') * each.getScreenCTM().a)"
    )
    assert min(sizes) >= 9
    assert page.evaluate(FAULTS) == []


def test_eight_leaves_are_legible_on_a_slide(visit, churn):
    assert_legible_on_a_slide(visit, churn)


def test_the_default_telco_tree_is_legible_on_a_slide(visit, telco_pages):
    assert_legible_on_a_slide(visit, telco_pages[None][0])


def test_leaves_are_shaded_by_rate_and_no_marker_stands_beside_a_digit(visit, churn):
    page = visit(f"<meta charset=utf-8>{report_svg(churn.fitted, marks=True)}")
    fills = [
        page.locator(f"[data-node='{rule.number}'] [data-part=card] rect").first.evaluate(
            "each => getComputedStyle(each).fill.match(/\\d+/g).map(Number)"
        )
        for rule in churn.rules().by_risk()
    ]
    lightness, rates = np.sum(fills, axis=1), [rule.rate for rule in churn.rules().by_risk()]
    assert np.corrcoef(lightness, rates)[0, 1] < -0.999 and np.ptp(lightness) > 200
    assert page.locator("[data-part=label] :is(circle, path)").count() == 0
    assert page.locator("[data-part=label] text:text-is('and blanks')").count() > 0
    assert page.evaluate(FAULTS) == []


@pytest.mark.parametrize("max_leaves", [None, 24])
def test_who_how_many_and_how_far_to_trust_it_are_on_the_first_screen(
    visit, telco_pages, max_leaves
):
    page = visit(telco_pages[max_leaves][1], width=1366, height=657)
    for part in (".groups", "#found", "#trust"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] <= 657
    assert re.search(r"\d+ of [\d,]+ rows.*Contract is", page.inner_text(".groups"), re.DOTALL)
    trust = page.inner_text("#trust")
    assert re.search(r"catches \d+% of the “Churn” cases and misses [45]\d%", trust)
    assert not re.search("fold|cross-validation|AUC|recall|precision", trust)


def test_the_confusion_matrix_heads_its_columns_with_the_classes(visit):
    digits = np.arange(400) % 10
    page = visit(
        gaintree.report(
            {"x": digits + np.arange(400) / 4000, "y": digits}, "y", task="classify"
        ).html
    )
    names = page.locator(".matrix thead th").all_inner_texts()
    assert names == page.locator(".matrix tbody th").all_inner_texts() == list("0123456789")
    assert page.locator(".matrix tbody tr:nth-child(9) td").nth(8).inner_text() == "40"


def test_equal_classes_are_said_to_be_equal(visit):
    names = np.array(["brickface", "cement", "foliage", "grass", "path", "sky", "window"])
    page = visit(gaintree.report({"x": np.arange(210) % 7 / 2, "y": np.tile(names, 30)}, "y").html)
    assert "The 7 classes are equal in size." in page.inner_text("#found")
    assert "commonest" not in page.inner_text("#findings")
    assert "brickface" not in page.inner_text("header") + page.text_content("[data-node='0']")


@pytest.mark.parametrize(
    ("name", "target", "options"),
    [("eyes_and_hair.csv", "group", {}), ("buys_computer.csv", "buys", {"count": "count"})],
)
def test_a_textbook_algorithm_has_all_its_steps(visit, examples, name, target, options):
    data, options = examples / name, {"algorithm": "id3", **options}
    shown = visit(gaintree.report(data, target, **options).html).inner_text(
        "#steps > details > div"
    )
    alone = visit(f"<meta charset=utf-8>{gaintree.steps(data, target, **options).to_html()}")
    assert "Step 2" in shown and "".join(shown.split()) == "".join(alone.inner_text("div").split())


def test_auto_has_steps_only_on_request(visit, churn, churn_page):
    assert visit(churn_page).locator("#steps").count() == 0
    assert "Step 1" in visit(gaintree.report(churn, steps=True).html).inner_text("#steps")


def test_without_javascript_it_reads_and_offers_no_dead_controls(visit, churn_page):
    page = visit(churn_page, java_script_enabled=False)
    assert page.locator("[data-part=card]:visible").count() == 15
    assert page.locator("#rule-table tbody tr:visible").count() == 8
    assert page.locator(".chart:visible").count() == 2
    assert page.locator(".toolbar:visible, #case:visible").count() == 0
