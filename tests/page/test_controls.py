"""Folding, zooming, clicking, sorting and saving."""

from xml.etree import ElementTree

from awkward_tables import HOSTILE_COLUMN, HOSTILE_LABEL, HOSTILE_LEVELS, hostile_table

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
    groups = page.locator("[data-node]:not([display])")
    return set(groups.evaluate_all("groups => groups.map(each => Number(each.dataset.node))"))


def test_folding_hides_a_subtree_and_unfolding_puts_it_back(visit, churn, churn_page):
    page, tree = visit(churn_page), churn.fitted.tree
    before, everything = page.evaluate(GEOMETRY), set(range(tree.n_nodes))
    assert shown_nodes(page) == everything
    toggle = page.locator("[data-node='1'] [data-part=toggle]")
    toggle.click()
    assert shown_nodes(page) == everything - set(tree.depth_first(1)) | {1}
    assert page.locator("[data-node='1'] [data-part=more]").is_visible()
    assert page.evaluate(GEOMETRY)[3] < before[3]
    toggle.press("Enter")
    assert page.evaluate(GEOMETRY) == before
    page.click("#fold")
    assert shown_nodes(page) == {0, 1, 2}
    page.click("#unfold")
    assert shown_nodes(page) == everything


def test_the_script_stacks_rows_as_the_layout_does(visit, examples):
    html = gaintree.report(examples / "churn.csv", "churn").html
    plain, scripted = visit(html, java_script_enabled=False), visit(html)
    assert plain.locator("[data-node][display]").count() > 0
    pairs = zip(plain.evaluate(GEOMETRY), scripted.evaluate(GEOMETRY), strict=True)
    assert max(abs(one - other) for one, other in pairs) < 0.06


def test_zoom_and_pan(visit, churn_page):
    page = visit(churn_page)
    picture, viewport = page.locator("#viewport svg"), page.locator("#viewport")
    fitted_width = picture.bounding_box()["width"]
    page.click("#zoom-in")
    assert round(picture.bounding_box()["width"] / fitted_width, 2) == 1.25
    viewport.hover()
    left = viewport.evaluate("each => each.scrollLeft")
    page.mouse.move(600, 400)
    page.mouse.down()
    page.mouse.move(540, 400, steps=3)
    page.mouse.up()
    assert viewport.evaluate("each => each.scrollLeft") == left + 60
    page.click("#fit")
    assert picture.bounding_box()["width"] == fitted_width


def test_a_click_gives_the_rule_counts_and_runners_up(visit, churn, churn_page):
    page, tree = visit(churn_page), churn.fitted.tree
    page.click("[data-node='0'] [data-part=card]")
    counts = page.locator("#details-counts tbody tr:first-child td").all_text_contents()
    assert counts[1:] == [amount(each) for each in (*tree.counts[1], tree.weight[1])]
    gains = page.locator("#details-splits td:last-child").all_text_contents()
    assert gains == [
        f"{gain:.4f}" for gain in (tree.gain[0], *tree.runners_up.gain[tree.runners_up.of(0)])
    ]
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
    page.click("#case summary")
    page.select_option("#case-form select", label=HOSTILE_LEVELS[0])
    page.click("[data-node='0'] [data-part=card]")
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
    assert inner.locator("[data-node]:not([display])").count() == 3
    assert page.evaluate("document.styleSheets.length") == 0
