"""Folding, zooming, clicking, sorting and saving."""

from xml.etree import ElementTree

import pytest
from awkward_tables import HOSTILE_COLUMN, HOSTILE_LABEL, HOSTILE_LEVELS, hostile_table
from playwright.sync_api import expect

import gaintree
from gaintree.display import amount

GEOMETRY = """() => {
  const svg = document.querySelector("#viewport svg");
  const shown = [...svg.querySelectorAll("[data-node], [data-edge]")]
    .filter(each => !each.hasAttribute("display"));
  const places = shown.map(each => each.getAttribute("transform") ?? each.getAttribute("d"));
  return [svg.getAttribute("viewBox"), ...places].map(
    text => text.match(/[\\d.]+/g).map(Number),
  ).flat();
}"""


def shown_nodes(page):
    groups = page.locator("#viewport [data-node]:not([display])")
    return set(groups.evaluate_all("groups => groups.map(each => Number(each.dataset.node))"))


def test_folding_hides_a_subtree_and_unfolding_puts_it_back(visit, churn, churn_page):
    page, tree = visit(churn_page), churn.fitted.tree
    before, everything = page.evaluate(GEOMETRY), set(range(tree.n_nodes))
    assert shown_nodes(page) == everything
    toggle = page.locator("#viewport [data-node='1'] [data-part=toggle]")
    toggle.click()
    assert shown_nodes(page) == everything - set(tree.depth_first(1)) | {1}
    assert page.locator("#viewport [data-node='1'] [data-part=more]").is_visible()
    assert page.evaluate(GEOMETRY)[3] < before[3]
    toggle.press("Enter")
    assert page.evaluate(GEOMETRY) == before
    page.click("#fold")
    assert shown_nodes(page) == {0, 1, 2}
    page.click("#unfold")
    assert shown_nodes(page) == everything


def test_the_script_stacks_rows_as_the_layout_does(visit, examples):
    html = gaintree.report(examples / "churn.csv", "churn", algorithm="c45", steps=False).html
    plain, scripted = visit(html, java_script_enabled=False), visit(html)
    assert scripted.locator("[data-node][display]").count() > 0
    scripted.click("#unfold")
    pairs = zip(plain.evaluate(GEOMETRY), scripted.evaluate(GEOMETRY), strict=True)
    assert max(abs(one - other) for one, other in pairs) < 0.06


def card(page, node):
    return page.locator(f"#viewport [data-node='{node}'] [data-part=outline]")


def assert_in_view(page, locator):
    box, frame = locator.bounding_box(), page.locator("#viewport").bounding_box()
    top = max(frame["y"], 0)
    bottom = min(frame["y"] + frame["height"], page.viewport_size["height"])
    assert frame["x"] <= box["x"] and box["x"] + box["width"] <= frame["x"] + frame["width"]
    assert top <= box["y"] and box["y"] + box["height"] <= bottom


def smallest_text(page):
    return page.locator("#viewport svg").evaluate(
        "svg => svg.getScreenCTM().a * Math.min(...[...svg.querySelectorAll('text')]"
        ".map(text => text.getAttribute('font-size')))"
    )


@pytest.fixture(params=[(1366, 657), (390, 700)], ids=["laptop", "phone"])
def large_tree(request, visit, examples):
    model = gaintree.train(examples / "churn.csv", "churn", algorithm="c45", max_leaves=24)
    page = visit(gaintree.Model(model.fitted).report().html, *request.param)
    page.locator("#frame").evaluate("each => each.scrollIntoView()")
    return model, page


def test_a_folded_node_stays_put(large_tree):
    _, page = large_tree
    for node in (0, 0, 1, 1):
        toggle = page.locator(f"#viewport [data-node='{node}'] [data-part=toggle]")
        toggle.scroll_into_view_if_needed()
        before, shown = card(page, node).bounding_box(), shown_nodes(page)
        toggle.click()
        assert shown_nodes(page) != shown
        assert card(page, node).bounding_box() == pytest.approx(before, abs=1.5)


def test_the_frame_fits_the_window_and_text_stays_legible(large_tree):
    _, page = large_tree
    for button in ("#unfold", "#fit", "#try", "#fold", "#fit"):
        page.click(button)
        frame = page.locator("#frame").bounding_box()
        assert 0 <= frame["y"] <= page.viewport_size["height"] - frame["height"]
        assert smallest_text(page) >= 10
        assert_in_view(page, card(page, 0))


def test_a_lit_path_comes_into_view(large_tree):
    model, page = large_tree
    page.click("#try")
    ends = set()
    for minutes, calls in (("320", "1"), ("100", "6"), ("180", "0")):
        page.get_by_label("total_day_minutes").fill(minutes)
        page.get_by_label("number_customer_service_calls").fill(calls)
        case = {"total_day_minutes": [minutes], "number_customer_service_calls": [calls]}
        [end] = model.route({name: [None] for name in model.importances} | case).nodes
        assert "lit" in page.get_attribute(f"#viewport [data-node='{end}']", "class")
        assert_in_view(page, card(page, end))
        assert smallest_text(page) >= 10
        ends.add(end)
    assert len(ends) == 3


def test_zoom_drag_and_fit(visit, churn_page):
    page = visit(churn_page)
    page.click("nav a[href='#tree']")
    fitted = card(page, 0).bounding_box()
    page.click("#zoom-in")
    zoomed = card(page, 0).bounding_box()
    assert zoomed["width"] / fitted["width"] == pytest.approx(1.25, abs=0.01)
    page.mouse.move(600, 400)
    page.mouse.down()
    page.mouse.move(660, 370, steps=3)
    page.mouse.up()
    dragged = card(page, 0).bounding_box()
    moved = dragged["x"] - zoomed["x"], dragged["y"] - zoomed["y"]
    assert moved == pytest.approx((60, -30), abs=2) and page.locator("#details").is_hidden()
    page.click("#fit")
    assert card(page, 0).bounding_box() == pytest.approx(fitted, abs=1)


def test_focus_follows_the_view_and_back_returns_to_the_rules(large_tree):
    _, page = large_tree
    page.locator("nav a[href='#rules']").press("Enter")
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.closest('section').id") == "rules"
    link = page.locator("#rule-table a").nth(5)
    link.press("Enter")
    focused = "document.activeElement.closest('[data-node]').dataset.node"
    assert page.evaluate(focused) == link.text_content()
    assert_in_view(page, card(page, link.text_content()))
    page.locator("#close-details").press("Enter")
    assert page.evaluate(focused) == link.text_content()
    page.go_back()
    expect(link).to_be_focused()
    expect(link).to_be_in_viewport()


def test_a_click_gives_the_rule_counts_and_runners_up(visit, churn, churn_page):
    page, tree = visit(churn_page), churn.fitted.tree
    page.click("#viewport [data-node='0'] [data-part=card]")
    counts = page.locator("#details-counts tbody tr:first-child td").all_text_contents()
    assert counts[1:] == [amount(each) for each in (*tree.counts[1], tree.rows[1])]
    gains = page.locator("#details-splits td:last-child").all_text_contents()
    scores = (tree.score[0], *tree.runners_up.score[tree.runners_up.of(0)])
    assert gains == [f"{score:.4f}" for score in scores] and sorted(scores)[::-1] == list(scores)
    assert len(gains) > 1
    rule = churn.rules()[3]
    page.click("#fold")
    page.click(f"#rule-table [data-rule='{rule.number}']")
    assert rule.number in shown_nodes(page)
    expected = [text.replace("<=", "≤") for text in rule.conditions]
    assert page.locator("#details-rule li").all_text_contents() == expected
    page.keyboard.press("Escape")
    assert page.locator("#details").is_hidden()


def test_rules_sort_both_ways(visit, churn, churn_page):
    page = visit(churn_page)

    def order():
        return [int(text) for text in page.locator("#rule-table [data-rule]").all_text_contents()]

    assert order() == [rule.number for rule in churn.rules().by_risk()]
    by_rows = [rule.number for rule in sorted(churn.rules(), key=lambda rule: rule.rows)]
    page.click("th button:text-is('Rows')")
    assert order() == by_rows[::-1]
    page.click("th button:text-is('Rows')")
    assert order() == by_rows


def test_the_saved_svg_is_the_tree_as_folded(visit, churn_page):
    page = visit(churn_page)
    page.click("#fold")
    with page.expect_download() as download:
        page.click("#save")
    saved = ElementTree.parse(download.value.path())
    assert [each.get("data-node") for each in saved.findall(".//*[@data-node]")] == ["0", "1", "2"]
    assert not saved.findall(".//*[@data-part='toggle']")


def test_hostile_names_stay_text(visit):
    page = visit(gaintree.report(hostile_table(), HOSTILE_LABEL, algorithm="id3").html)
    page.click("#try")
    page.select_option("#case-form select", label=HOSTILE_LEVELS[0])
    page.click("#viewport [data-node='0'] [data-part=card]")
    assert page.title() == page.text_content("h1") == f"What predicts {HOSTILE_LABEL}"
    assert page.text_content("#prediction") == "<b>no</b>"
    assert page.text_content("#details-counts th") == HOSTILE_COLUMN
    assert HOSTILE_LEVELS[1].strip() in page.text_content("#details-counts")
    assert (
        page.locator("img, i, [onload], [onerror], b:text-is('bold'), b:text-is('no')").count() == 0
    )
    assert page.locator("script").count() == 2
    assert page.evaluate("window.ran") is None


def test_in_a_notebook_it_works_and_leaves_the_notebook_alone(visit, churn):
    page = visit(f"<!doctype html><meta charset=utf-8><h1>Mine</h1>{churn.report()._repr_html_()}")
    inner = page.frame_locator("iframe")
    inner.locator("nav a[href='#tree']").click()
    inner.locator("#fold").click()
    assert inner.locator("#viewport [data-node]:not([display])").count() == 3
    inner.locator("#rule-table a").first.click()
    assert inner.locator("#details").is_visible()
    assert page.evaluate("document.styleSheets.length") == 0
