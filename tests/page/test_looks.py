"""Nothing overlaps or is cut off, by the browser's own measurements."""

import pytest
from awkward_tables import long_text_table, model_of_leaves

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
    const [text, mark] = [part.querySelector("text"), part.querySelector("g")];
    if (mark && box(text).right > box(mark).left + .5) faults.push(`marked: ${text.textContent}`);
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
    "one leaf": lambda _: gaintree.train({"x": [1, 2, 3], "y": ["a", "a", "a"]}, "y"),
    "1,024 leaves": lambda _: model_of_leaves(1024),
    "long text": lambda _: long_text_model(),
    "long text, many branches": lambda _: long_text_model(algorithm="id3", max_depth=1),
}


@pytest.mark.parametrize("name", MODELS)
def test_nothing_overlaps_or_is_cut_off(visit, request, name):
    model = MODELS[name](request.getfixturevalue)
    page = visit(model.report().html)
    assert page.evaluate(FAULTS) == []
    if model.n_leaves > 1:
        page.click("#unfold")
        assert page.locator("[data-node]:not([display])").count() == model.fitted.tree.n_nodes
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


def test_eight_leaves_are_legible_on_a_slide(visit, churn):
    style = "<style>body{margin:0} svg{width:100vw;height:100vh}</style>"
    page = visit(f"<meta charset=utf-8>{style}{churn.to_svg()}", width=1920, height=1080)
    sizes = page.locator("text").evaluate_all(
        "all => all.map(each => each.getAttribute('font-size') * each.getScreenCTM().a)"
    )
    assert churn.n_leaves == 8 and min(sizes) >= 14
    assert page.evaluate(FAULTS) == []


def test_without_javascript_it_reads_and_offers_no_dead_controls(visit, churn_page):
    page = visit(churn_page, java_script_enabled=False)
    assert page.locator("[data-part=card]:visible").count() == 15
    assert page.locator("#rule-table tbody tr:visible").count() == 8
    assert page.locator(".chart:visible").count() == 2
    assert page.locator(".toolbar:visible, #case:visible").count() == 0


def test_in_print_the_tree_and_rules_are_whole(visit, examples):
    page = visit(gaintree.report(examples / "churn.csv", "churn", algorithm="c45").html, width=690)
    page.click("#zoom-in")
    page.emulate_media(media="print")
    clipped = page.locator("#viewport, .scroll").evaluate_all(
        "all => all.filter(x => x.scrollWidth > x.clientWidth || x.scrollHeight > x.clientHeight)"
    )
    assert clipped == [] and page.evaluate(OVERHANG) == 0
    assert page.locator(".toolbar").is_hidden()
