"""The credit walk-through by clicking, in Chromium: through the command, and in JupyterLab."""

import http.client
import json
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import polars as pl
import pytest
from running import COMMAND

import gaintree
from gaintree.display import percent
from gaintree.explain.figures import Figures
from gaintree.tree.serialization import dumps

SETTINGS = {"max_leaves": 8, "monotone": {"Income": "down"}}


@pytest.fixture
def folder(examples, tmp_path):
    loans = pl.read_csv(examples / "credit.csv")
    loans[:3500].write_csv(tmp_path / "past.csv")
    loans[3500:].write_csv(tmp_path / "next.csv")
    return tmp_path


@contextmanager
def command(folder, *words):
    arguments = [*COMMAND, "workbench", "--no-browser", *words]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http\S+", process.stdout.readline())[0]
        finally:
            process.kill()


class Screen:
    def __init__(self, page):
        self.page = page
        self.settle()

    def settle(self):
        self.page.wait_for_selector("#bench[aria-busy=false]")

    def __getattr__(self, action):
        """Any of Playwright's actions, and then a wait for the answer."""

        def act(*arguments):
            getattr(self.page, action)(*arguments)
            self.settle()

        return act

    def node(self, number):
        self.click(f'[data-node="{number}"] [data-part=card]')

    def type(self, selector, text):
        self.page.locator(selector).select_text()
        self.page.keyboard.type(text)
        self.press(selector, "Enter")

    def cells(self, selector):
        rows = self.page.locator(f"{selector} tbody tr").all()
        return [row.locator("td").all_text_contents() for row in rows]


@contextmanager
def opened(browser, url, height=657):
    with closing(browser.new_page(viewport={"width": 1366, "height": height})) as page:
        page.set_default_timeout(15_000)
        page.goto(url)
        yield page


def walk_through(screen):
    screen.click("[data-column=Records]")
    screen.click("#apply")
    screen.click("#grow-rest")
    screen.node(1)
    screen.select_option("#other", "0")  # Seniority
    screen.type("[data-key=cut0]", "1")
    screen.click("[data-key=add-cut]")
    screen.type("[data-key=cut1]", "5")
    previewed = screen.cells("#branches")
    screen.click("#apply")
    screen.select_option("#decided-class", "bad")
    screen.type("#name", "Decline: <b>records</b>")
    return previewed


def by_python(folder):
    past = folder / "past.csv"
    model = gaintree.train(past, "Status", **SETTINGS)
    model = model.edit(past, node=0, split="Records is yes; missing with 2")
    model = model.edit(past, node=0, regrow=True)
    model = model.edit(past, node=1, split="Seniority <= 1, 5; missing with 2")
    return model.edit(past, node=1, predict="bad").edit(
        past, node=1, name="Decline: <b>records</b>"
    )


def assert_figures_are_pythons(screen, previewed, model, folder):
    gains = model.rules(test=folder / "next.csv").gains_frame()
    as_rate = Figures(model.fitted).number
    forms = {"rows": "{:,.0f}".format, "rate": as_rate}
    forms |= {"cumulative_share": percent, "cumulative_cases": percent}
    expected = {}
    for row in gains.iter_rows(named=True):
        cells = expected[row["rule"]] = []
        for prefix in ("", "test_"):
            for name, written in forms.items():
                cells.append("" if row[prefix + name] is None else written(row[prefix + name]))
    assert {int(cells[0]): cells[3:] for cells in screen.cells("#gains")} == expected
    branches = (expected[child] for child in model.fitted.tree.children(1))
    assert [cells[2:] for cells in previewed] == [[*each[:2], *each[4:6]] for each in branches]
    for table, name in (("training", "past.csv"), ("test", "next.csv")):
        auc = gaintree.evaluate(folder / name, model=model).auc
        assert screen.page.text_content(f"[data-score=AUC] .{table} b") == f"{auc:.3f}"
    candidates = model.candidates(folder / "past.csv", 1).select("condition", "rows", "rate")
    shown = screen.page.locator(".candidate .branch span").all_text_contents()
    assert shown[1::3] == [f"{rows:,.0f}" for rows in candidates["rows"]]
    assert shown[2::3] == [as_rate(rate) for rate in candidates["rate"]]
    assert "Decline: <b>records</b>" in screen.page.text_content("#gains")


def test_the_command(browser, folder, monkeypatch):
    flags = "--target Status --test next.csv --max-leaves 8 --monotone Income=down -o policy.json"
    with (
        command(folder, "past.csv", *flags.split()) as (process, url),
        opened(browser, url) as page,
    ):
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda sent: sent.url.startswith(url) or complaints.append(sent.url))
        screen = Screen(page)
        previewed = walk_through(screen)
        screen.reload()
        screen.node(1)
        model = by_python(folder)
        assert_figures_are_pythons(screen, previewed, model, folder)
        assert page.evaluate("document.documentElement.scrollHeight") == 657
        screen.click("#open-save")
        with page.expect_download() as download:
            screen.click("[data-file=sql]")
        assert download.value.path().read_text("utf-8") == model.to_sql()
        process.send_signal(signal.SIGINT)
        process.wait(10)
        assert complaints == []
    monkeypatch.chdir(folder)
    repeated = runpy.run_path("policy_edits.py")["model"]
    assert (folder / "policy.json").read_bytes() == dumps(model.fitted) == dumps(repeated.fitted)


@pytest.fixture(scope="module")
def address(examples, tmp_path_factory):
    words = str(examples / "credit.csv"), "--target", "Status", "--bare"
    with command(tmp_path_factory.mktemp("bare"), *words) as (_, url):
        yield url


def test_a_cut_is_dragged_and_the_keyboard_alone_does_the_rest(browser, address):
    with opened(browser, address) as page:
        screen = Screen(page)

        def tab_to(selector, key):
            for _ in range(60):
                if page.locator(f"{selector}:focus").count():
                    return screen.press(selector, key)
                page.keyboard.press("Tab")
            pytest.fail(f"Tab does not reach {selector}")

        tab_to("[data-column=Income]", "Enter")
        cuts = [float(page.input_value("[data-key=cut0]"))]
        tab_to(".cut", "ArrowRight")
        cuts.append(float(page.input_value("[data-key=cut0]")))
        page.drag_and_drop(".cut circle", "#chart .bar >> nth=10")
        screen.settle()
        cuts.append(float(page.input_value("[data-key=cut0]")))
        assert cuts[0] < cuts[1] < cuts[2]
        tab_to("#apply", "Enter")
        assert screen.cells("#gains")[0][1].startswith(f"Income ≤ {cuts[2]:.0f}")
        tab_to('[data-node="2"] [data-part=card]', "Enter")
        tab_to("[data-column=Home]", "Enter")
        tab_to("#levels tr:last-child select", "End")
        assert len(screen.cells("#branches")) == 3
        page.keyboard.press("Control+z")
        screen.settle()
        assert page.text_content("#leaves") == "1"
        page.fill("#name", "All")
        page.click("[data-column=Income]", delay=200)
        screen.settle()
        assert page.is_visible("#chart")


@pytest.mark.parametrize(
    ("has_token", "headers", "status"),
    [
        (True, {}, 200),
        (False, {}, 403),
        (True, {"Origin": "http://other.example"}, 403),
        (True, {"Origin": "null"}, 403),
        (True, {"Host": "other.example"}, 403),
    ],
)
def test_only_the_printed_address_is_answered(address, has_token, headers, status):
    parts = urlsplit(address)
    assert parts.hostname == "127.0.0.1"
    start = parts.path if has_token else "/guess/"
    for method, name in (("GET", ""), ("GET", "workbench.js"), ("POST", "ask")):
        with closing(http.client.HTTPConnection(parts.netloc)) as connection:
            connection.request(method, start + name, '{"do": "show"}', headers)
            assert connection.getresponse().status == status


@contextmanager
def jupyter_lab(folder, cells):
    code = [{"cell_type": "code", "source": each, "metadata": {}, "outputs": []} for each in cells]
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = {
        "cells": code,
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 4,
    }
    (folder / "policy.ipynb").write_text(json.dumps(notebook))
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    flags = (
        f"--no-browser --allow-root --ip 127.0.0.1 --port {port} --IdentityProvider.token=t "
        "--LabApp.news_url=None --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    homes = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    arguments = [sys.executable, "-m", "jupyterlab", *flags.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, cwd=folder, env=os.environ | homes, **quiet) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/doc/tree/policy.ipynb?token=t"
        finally:
            process.terminate()


def test_a_notebook(browser, folder):
    pytest.importorskip("jupyterlab")
    cells = [
        f"import gaintree\noptions = {SETTINGS}\n"
        "bench = gaintree.workbench('past.csv', 'Status', test='next.csv', **options)\nbench",
        "bench.model.save('policy.json')\nprint('saved', 'now')",
    ]
    with jupyter_lab(folder, cells) as url, opened(browser, url, 1000) as page:

        def run_cell(number):
            page.locator(".jp-CodeCell .cm-content").nth(number).click()
            page.keyboard.press("Control+Enter")

        page.get_by_text("| Idle").wait_for()
        run_cell(0)
        screen = Screen(page)
        previewed = walk_through(screen)
        model = by_python(folder)
        assert_figures_are_pythons(screen, previewed, model, folder)
        run_cell(1)
        page.get_by_text("saved now").wait_for()
    assert (folder / "policy.json").read_bytes() == dumps(model.fitted)
