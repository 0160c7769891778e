"""From a click in Chromium to the redrawn page, as a median over clicks."""

import shutil
import threading
import warnings
from collections import defaultdict

import numpy as np
import polars as pl
from editing import table_of
from playwright.sync_api import sync_playwright

import gaintree
from gaintree.interactive.server import Server

RUNS = 7
# It ends with the first frame after the answer has been drawn.
TIMED = """async (element, key) => {
    const bench = element.getRootNode().getElementById("bench");
    const start = performance.now();
    const settings = { bubbles: true, key };
    element.dispatchEvent(new KeyboardEvent(key ? "keydown" : "click", settings));
    await new Promise((done) => new MutationObserver(() => bench.ariaBusy === "false" && done())
        .observe(bench, { attributes: true }));
    await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
CLICKS = [
    ("select the root", '[data-node="0"] [data-part=card]', None),
    ("select a node", '[data-node="1"] [data-part=card]', None),
    ("choose a column", ".candidate >> nth=1", None),
    ("move a cut", ".cut", "ArrowRight"),
    ("apply a split", "#apply", None),
    ("grow one level", "#grow-level", None),
    ("prune", "#prune", None),
    ("grow the rest", "#grow-rest", None),
    ("undo", "#undo", None),
]


def time_clicks(browser, n_rows: int, n_columns: int) -> None:
    random = np.random.default_rng(1)
    more = {f"x{at}": random.normal(size=n_rows) for at in range(20, n_columns)}
    table = table_of(n_rows, 0).with_columns(**{name: pl.Series(x) for name, x in more.items()})
    server = Server(gaintree.workbench(table, "y")._session)
    threading.Thread(target=server.run, daemon=True).start()
    page = browser.new_page(viewport={"width": 1366, "height": 657})
    page.goto(server.url)
    times = defaultdict(list)
    for _ in range(RUNS):
        for name, selector, key in CLICKS:
            times[name].append(page.locator(selector).evaluate(TIMED, key))
        page.click("#redo")
        page.wait_for_selector("#bench[aria-busy=false]")
    server.stop()
    print(f"{n_rows:,} x {n_columns}, {page.text_content('#leaves')} leaves")
    for name, taken in times.items():
        print(f"  {name:<18}{np.median(taken):6.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        time_clicks(chromium, 100_000, 30)
        time_clicks(chromium, 1_000_000, 20)
