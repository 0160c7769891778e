"""The workbench's requests, against the Python calls that they stand for."""

import base64
import json
from datetime import date, timedelta

import composed_models as composed
import numpy as np
import polars as pl
import pytest
from grouped_tables import panel

import gaintree
from gaintree import GaintreeError
from gaintree.tree.serialization import dumps


class Page:
    def __init__(self, bench):
        self.bench = bench
        self.tree = {}
        self.ask("show")

    def ask(self, what, /, **fields):
        request = {"do": what, "version": self.tree.get("version"), **fields}
        answer = json.loads(self.bench._session.answer(json.dumps(request)))
        self.tree = answer.get("tree", self.tree)
        return answer

    def file(self, what):
        return base64.b64decode(self.ask("download", what=what)["file"]["content"])


def scripted(script, **given):
    for name in given:
        script = script.replace(f"{name} = ...", f"{name} = given[{name!r}]")
    names = {"given": given}
    exec(script, names)
    return names["model"]


def draft_and_apply(rng, page, node):
    """Returns the branches that were previewed, if the split was made."""
    column = int(rng.integers(len(page.tree["columns"])))
    chosen = page.ask("choose", node=node, column=column, branches=int(rng.integers(2, 5)))
    if "error" in chosen:
        return None
    draft = chosen["preview"]["draft"]
    if chosen["chart"]["stops"] and rng.random() < 0.5:
        draft["cuts"].append(str(rng.choice(chosen["chart"]["stops"])))
    if chosen["chart"]["hasBlanks"] and rng.random() < 0.5:
        draft["blanks"] = -1
    preview = page.ask("preview", node=node, column=column, draft=draft)["preview"]
    answer = page.ask("split", node=node, column=column, draft=draft)
    if "error" in answer:
        assert "splits nothing" in answer["error"] or "two branches" in answer["error"]
        return None
    return preview["branches"]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(24))
def test_any_clicks_give_the_model_of_their_script(seed):
    rng = np.random.default_rng(seed)
    options = composed.random_options(rng)
    table = composed.random_rows(rng, options)
    page = Page(gaintree.workbench(table, "y", bare=seed % 3 == 0, **options))
    for _ in range(8):
        node = int(rng.integers(min(page.bench.model.fitted.tree.n_nodes, 6)))
        way = str(rng.choice(["ignored", "free"]))
        others = [
            ("grow", {"levels": 1}),
            ("grow", {}),
            ("prune", {}),
            ("undo", {}),
            ("name", {"text": 'O\'Neil\'s """own"""'}),
            ("decide", {"text": [*page.tree["classes"], "0.5"][0]}),
            ("resize", {"leaves": 4}),
            ("restrict", {"column": 0, "way": way}),
            ("recount", {"on_all_rows": True}),
        ]
        if rng.random() < 0.5:
            what, fields = others[rng.integers(len(others))]
            page.ask(what, node=node, **fields)
        elif branches := draft_and_apply(rng, page, node):
            fitted = page.bench.model.fitted
            rows = [float(cells[1].replace(",", "")) for cells in branches]
            assert fitted.rows[fitted.tree.children(node)] == pytest.approx(rows, abs=0.51), (
                branches
            )
    assert dumps(scripted(page.bench.script, data=table).fitted) == page.file("model")
    assert all(map(page.file, ["sql", "report", "workbook"]))


@pytest.fixture
def page(examples):
    return Page(gaintree.workbench(examples / "credit.csv", "Status", max_leaves=6))


def test_a_tab_that_is_out_of_date_changes_nothing(page):
    other = Page(page.bench)
    page.ask("prune", node=1)
    saved = page.file("model")
    answer = other.ask("prune", node=2)
    assert "changed elsewhere" in answer["error"]
    assert answer["tree"]["leaves"] == page.tree["leaves"]
    assert page.file("model") == saved


@pytest.mark.parametrize(
    ("what", "fields", "words"),
    [
        ("prune", {"node": 99}, "99"),
        ("decide", {"text": "maybe"}, "maybe"),
        ("choose", {"column": 99}, "no such column"),
        ("split", {"column": 0, "draft": {"cuts": ["many"]}}, "Cannot read 'many'"),
        ("split", {"column": 0, "draft": {"cuts": ["1e9"]}}, "branch 2 empty"),
        ("download", {"what": "../model.json"}, "Invalid"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(page, what, fields, words):
    before = page.ask("show")
    assert words in page.ask(what, **fields)["error"]
    assert page.ask("show") == before


def test_undo_and_redo_go_back_and_forth(page):
    first = page.file("model")
    page.ask("resize", leaves=3)
    second = page.file("model")
    assert page.tree["leaves"] == 3
    page.ask("undo")
    assert page.file("model") == first
    page.ask("redo")
    assert page.file("model") == second


def test_a_column_can_be_ignored_or_constrained(page):
    names = [column["name"] for column in page.tree["columns"]]
    answer = page.ask("restrict", column=names.index("Records"), way="ignored")
    assert "Records" not in page.bench.model.importances
    assert "Records" not in [each["name"] for each in answer["node"]["candidates"]]
    page.ask("restrict", column=names.index("Seniority"), way="up")
    assert "Seniority" not in page.bench.model.importances


def test_a_saved_model_is_recounted_and_its_test_is_doubted(examples, tmp_path):
    data = examples / "credit.csv"
    gaintree.train(data, "Status").save(tmp_path / "m.json")
    page = Page(gaintree.workbench(data, model=tmp_path / "m.json", output=tmp_path / "out.json"))
    assert "seems to have learned from these test rows" in page.tree["about"]
    page.ask("grow", node=1)
    script = (tmp_path / "out_edits.py").read_text("utf-8")
    assert dumps(scripted(script).fitted) == (tmp_path / "out.json").read_bytes()
    with pytest.raises(GaintreeError):
        gaintree.workbench(data, model=tmp_path / "m.json", output=tmp_path / "m.json")


def test_a_node_that_the_test_contradicts_is_marked(examples):
    past = pl.read_csv(examples / "credit.csv")
    has_records = pl.col("Records") == "yes"
    later = past.with_columns(Status=pl.when(has_records).then(pl.lit("good")).otherwise("Status"))
    start = gaintree.train(past, "Status").edit(past, node=0, split="Records is yes")
    page = Page(gaintree.workbench(past, model=start, test=later))
    assert [page.ask("select", node=node)["node"]["contradicts"] for node in (1, 2)] == [
        True,
        False,
    ]
    assert "≠ Test: 0" in page.tree["svg"]


def column_of(table, name):
    return table.column(table.names.index(name), True)


def test_groups_are_set_aside_whole():
    table = panel(np.random.default_rng(0), 200)
    training, test = gaintree.hold_out(table, "y", group="nr")
    assert training.n_rows + test.n_rows == len(table)
    assert len(set(column_of(test, "nr")) - set(column_of(training, "nr"))) == 50


def test_the_latest_rows_are_set_aside():
    days = [date(2024, 1, 1) + timedelta(int(n)) for n in np.random.default_rng(0).permutation(100)]
    table = pl.DataFrame({"day": days, "x": np.arange(100) % 7, "y": np.arange(100) % 3 == 0})
    training, test = gaintree.hold_out(table, "y", time="day")
    assert column_of(training, "day").max() < column_of(test, "day").min()


def test_the_cases_of_a_row_are_divided():
    table = pl.DataFrame({"x": list("aabb"), "y": list("pqpq"), "n": [400, 100, 100, 400]})
    _, test = gaintree.hold_out(table, "y", count="n")
    assert column_of(test, "n") == pytest.approx([100, 25, 25, 100], abs=15)


def test_a_classroom_table_is_kept_whole():
    table = pl.DataFrame({"x": list("aabbab"), "y": list("ppqqpq")})
    page = Page(gaintree.workbench(table, "y", algorithm="id3"))
    assert "too few" in page.tree["about"]
    assert page.file("report")


def test_earlier_work_is_never_replaced(examples, tmp_path):
    words = examples / "credit.csv", "Status"
    bench = gaintree.workbench(*words, output=tmp_path / "m.json")
    assert (tmp_path / "m.json").read_bytes() == dumps(bench.model.fitted)
    with pytest.raises(GaintreeError, match="earlier work"):
        gaintree.workbench(*words, output=tmp_path / "m.json")


def test_a_segment_that_grows_again_keeps_its_name_decision_and_selection(page):
    leaf = page.tree["gains"]["nodes"][0]
    rule = page.ask("name", node=leaf, text="Refer")["node"]["rule"]
    page.ask("decide", node=leaf, text="good")
    node = page.ask("resize", node=leaf, leaves=12)["node"]
    assert (node["rule"], node["name"], node["decision"]) == (rule, "Refer", "good")


def test_blanks_stay_with_their_group_when_another_empties(page):
    column = [each["name"] for each in page.tree["columns"]].index("Home")
    draft = {"groups": [[], [1], [2]], "blanks": 1}
    assert page.ask("preview", column=column, draft=draft)["preview"]["draft"]["blanks"] == 0


def test_a_row_of_totals_is_on_neither_side(examples, tmp_path):
    loans = pl.read_csv(examples / "credit.csv").select("Status", "Amount", "Price")[:200]
    totals = f"Total,{loans['Amount'].sum()},{loans['Price'].sum()}\n"
    (tmp_path / "t.csv").write_text(loans.write_csv() + totals)
    assert [side.n_rows for side in gaintree.hold_out(tmp_path / "t.csv", "Status")] == [150, 50]


def restrict(page, name, way):
    names = [column["name"] for column in page.tree["columns"]]
    return page.ask("restrict", column=names.index(name), way=way)


def test_an_ignored_column_is_still_ignored_when_the_model_is_opened_again(page, examples):
    restrict(page, "Job", "ignored")
    again = Page(gaintree.workbench(examples / "credit.csv", model=page.bench.model))
    assert [each["name"] for each in again.tree["columns"] if each["way"] == "ignored"] == ["Job"]
    again.ask("resize", leaves=20)
    assert "Job" not in again.bench.model.importances


def test_a_columns_setting_leaves_the_rest_of_the_tree_alone(examples):
    page = Page(gaintree.workbench(examples / "credit.csv", "Status", split_first=["Records"]))
    page.ask("prune", node=2)
    assert "Seniority" in page.bench.model.importances
    restrict(page, "Seniority", "ignored")
    assert "Seniority" not in page.bench.model.importances
    assert page.bench.model.fitted.tree.n_children[2] == 0


def test_a_constraint_against_ones_own_split_says_what_it_pooled(examples):
    page = Page(gaintree.workbench(examples / "credit.csv", "Status", bare=True))
    column = [each["name"] for each in page.tree["columns"]].index("Income")
    page.ask("split", column=column, draft={"cuts": ["80", "150"]})
    [note] = restrict(page, "Income", "up")["notes"]
    assert "these rules share a prediction: (1, 2 and 3)" in note
    assert "still tests Income" in restrict(page, "Income", "ignored")["notes"][-1]
