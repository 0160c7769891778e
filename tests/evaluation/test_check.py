import json
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from running import attempt
from scipy import stats
from sklearn.metrics import roc_auc_score

import gaintree
from gaintree import GaintreeError

pytestmark = [
    pytest.mark.filterwarnings("ignore::gaintree.GaintreeNote"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
SEGMENT = (pl.col("plan") == "b") & (pl.col("age") <= 40)


def loans(seed, n_rows=4000, factor=1.0):
    """An eighth of the rows are young and on plan b, and 10% of those go bad, times `factor`."""
    random = np.random.default_rng(seed)
    age, plan = random.choice([30, 50], n_rows), random.choice([*"aaab"], n_rows)
    rate = np.where(age > 40, 0.7, np.where(plan == "b", 0.1 * factor, 0.35))
    days = [date(2024, 1, 1) + timedelta(each) for each in random.integers(0, 91, n_rows).tolist()]
    bad = random.random(n_rows) < rate
    loss = 1000 * rate * random.exponential(size=n_rows)
    return pl.DataFrame({"age": age, "plan": plan, "day": days, "bad": bad, "loss": loss})


def trained(table, target="bad", **options):
    return gaintree.train(
        table.select("age", "plan", target, *options.pop("keep", ())), target, **options
    )


@pytest.fixture(scope="module")
def model():
    return trained(loans(0), positive=True)


def rule_of_segment(model):
    return model.explain({"age": [30], "plan": ["b"]})["rule"].item()


def psi(then, now):
    then, now = np.array(then), np.array(now)
    return np.sum((now - then) * np.log(now / then))


@pytest.mark.parametrize("target", ["bad", "loss"])
@pytest.mark.parametrize("role", [None, "count", "weight"])
def test_shares_and_rates_equal_a_recount(target, role):
    old, new = (loans(seed).with_columns(w=pl.int_range(4000) % 3 + 1) for seed in (0, 1))
    options = {"keep": ["w"], role: "w"} if role else {}
    model = trained(old, target, **options, **({"positive": True} if target == "bad" else {}))
    result = gaintree.check(model, new)
    frame = result.to_frame().sort("rule")
    weight = pl.col("w") if role else pl.col("w") * 0 + 1
    for table, when in ((old, "then"), (new, "now")):
        sums = table.group_by(rule=pl.Series(model.route(table).nodes)).agg(
            total=weight.sum(), rate=(weight * pl.col(target)).sum() / weight.sum()
        )
        sums = sums.sort("rule")
        assert frame[f"share_{when}"].to_numpy() == pytest.approx(
            sums["total"] / sums["total"].sum()
        )
        assert frame[f"rate_{when}"].to_numpy() == pytest.approx(sums["rate"].to_numpy())
    assert result.rows == (new["w"].sum() if role == "count" else 4000)
    assert result.psi == pytest.approx(psi(frame["share_then"], frame["share_now"]))


def test_the_interval_and_the_scores_agree_with_other_libraries(model):
    new = loans(1)
    result = gaintree.check(model, new)
    [rule] = (each for each in result.rules if each.rule == rule_of_segment(model))
    cases = new.filter(SEGMENT)["bad"]
    interval = stats.binomtest(cases.sum(), len(cases)).proportion_ci(method="wilson")
    assert (rule.low, rule.high) == pytest.approx(tuple(interval))
    area = roc_auc_score(new["bad"], model.predict_proba(new)[:, 1])
    assert f"AUC {area:.3f}, top-10% lift" in " ".join(str(result).split())


def test_a_doubled_rate_is_flagged_and_an_unchanged_one_seldom():
    found, false = [], []
    for seed in range(0, 300, 3):
        model = trained(loans(seed), positive=True)
        rules = gaintree.check(model, loans(seed + 1, factor=2)).to_frame()
        found.append(rules.filter(rule=rule_of_segment(model))["changed"].item())
        false.append(gaintree.check(model, loans(seed + 2)).changed)
    assert np.mean(found) >= 0.9
    assert np.mean(false) <= 0.1


def test_a_doubled_mean_is_flagged():
    model = trained(loans(0), "loss")
    result = gaintree.check(model, loans(1, factor=2))
    assert [each.rule for each in result.rules if each.changed] == [
        model.route({"age": [30], "plan": ["b"]}).nodes[0]
    ]
    assert "mean then" in str(result)


def test_a_halved_amount_is_flagged_though_outliers_widen_its_deviation():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"x": rng.random(200_000), "cost": rng.lognormal(5, 2.2, 200_000)})
    halved = table.with_columns(pl.col("cost") / 2)
    assert gaintree.check(gaintree.train(table, "cost"), halved).rules[0].changed


def test_random_halves_of_real_tables_are_seldom_flagged(shared):
    flags = []
    for name in ("credit_g", "telco_churn", "vehicle", "titanic", "spambase", "soybean"):
        table = pl.read_parquet(shared / f"corpus/{name}.parquet").drop("fold")
        for seed in range(10):
            old, new = table.sample(fraction=1, shuffle=True, seed=seed).iter_slices(
                len(table) // 2 + 1
            )
            flags.append(gaintree.check(gaintree.train(old, "class"), new).changed)
    assert np.mean(flags) <= 0.1


def test_without_labels_a_shift_is_laid_on_its_column(model):
    old, new = loans(0), loans(1).filter((pl.col("age") > 40) | (pl.int_range(4000) % 3 == 0))
    result = gaintree.check(model, new.drop("bad"))
    shares = [[(each["age"] > 40).mean(), (each["age"] <= 40).mean()] for each in (old, new)]
    age, plan = result.columns
    assert (age.column, age.psi) == ("age", pytest.approx(psi(*shares)))
    assert plan.psi == pytest.approx(result.psi - age.psi)
    assert plan.psi < 0.01
    assert result.changed
    assert result.evaluation is None
    assert result.to_frame()["rate_now"].null_count() == len(result.rules)


def test_rows_with_no_label_yet_count_in_the_shares_alone(model):
    new = loans(1)
    partly = gaintree.check(model, new.with_columns(pl.when(pl.int_range(4000) < 1000).then("bad")))
    for column, table in (("share_now", new), ("rate_now", new[:1000])):
        assert partly.to_frame()[column].equals(gaintree.check(model, table).to_frame()[column])


def test_new_blanks_and_categories_are_flagged_and_only_common_values_named(model):
    plans = ["gold"] * 200 + ["ann@example.org"] + ["a"] * 3799
    new = loans(1).with_columns(
        pl.when(pl.int_range(4000) % 10 > 0).then("age"), plan=pl.Series(plans)
    )
    result = gaintree.check(model, new)
    columns = {each.column: each for each in result.columns}
    assert (columns["age"].blank_share, columns["age"].changed) == (0.1, True)
    assert (columns["plan"].new_share, columns["plan"].new_values) == (201 / 4000, ["gold"])
    assert columns["plan"].changed
    assert "ann@" not in str(result) + json.dumps(result.to_dict())


@pytest.mark.parametrize("simplify", [False, True])
def test_the_training_rows_match_even_when_blanks_are_shared_among_branches(simplify):
    random = np.random.default_rng(0)
    cells = random.integers(0, 4, (1500, 5)).astype(float)
    labels = cells.sum(axis=1) + random.normal(size=1500) > 7
    cells[random.random(cells.shape) < 0.3] = np.nan
    table = pl.DataFrame(cells).with_columns(y=labels)
    model = gaintree.train(table, "y", algorithm="c45")
    frame = gaintree.check(model.rules(simplify=True) if simplify else model, table).to_frame()
    for figure in ("share", "rate"):
        then, now = (frame[f"{figure}_{when}"].to_numpy() for when in ("then", "now"))
        assert now == pytest.approx(then, abs=1e-4)


@pytest.mark.parametrize(
    ("by", "periods"),
    [
        ("month", ["2024-01", "2024-02", "2024-03"]),
        ("day", ["2024-01", "2024-02", "2024-03"]),  # the name of a column comes first
        ("quarter", ["2024-Q1"]),
        ("week", [f"2024-W{week:02}" for week in range(1, 14)]),
        ("age", ["30", "50"]),
    ],
)
def test_periods(model, saved, by, periods):
    assert list(gaintree.check(model, saved(loans(1)), by=by).periods) == periods


def test_the_table_by_period_lists_only_rules_that_have_a_figure(model):
    new = pl.concat([loans(1).filter(~SEGMENT), loans(2).filter(SEGMENT).head(3)])
    table = str(gaintree.check(model, new, by="month")).split("for a change:")[1].split("\n\n")[1]
    listed = [int(line.split()[0]) for line in table.splitlines()[1:]]
    assert len(listed) == model.n_leaves - 1
    assert rule_of_segment(model) not in listed
    assert "No rule has enough rows" in str(gaintree.check(model, loans(1, 20), by="week"))


def test_a_change_in_one_month_is_found_there(model):
    march = pl.col("day").dt.month() == 3
    new = pl.concat([loans(1, 12_000).filter(~march), loans(2, 12_000, factor=3).filter(march)])
    result = gaintree.check(model, new, by="month")
    assert [each.changed for each in result.periods.values()] == [False, False, True]
    flagged = result.to_frame().filter("changed").select("period", "rule").rows()
    assert flagged == [("2024-03", rule_of_segment(model))]
    with pytest.raises(GaintreeError, match="has several"):
        gaintree.check(model, new.with_columns(end="day"), by="month")
    assert gaintree.check(model, new.with_columns(end="day"), by="year", time="end").periods


@pytest.mark.parametrize("target", ["bad", "loss"])
def test_a_table_in_parts_gives_the_same_check_and_scores(target, tmp_path, monkeypatch):
    model, new = trained(loans(0), target), loans(1).sort("day")
    new = new.with_columns(
        pl.when(pl.int_range(4000) < 2900).then(target),
        plan=pl.when(pl.int_range(4000) % 50 > 0).then("plan").otherwise(pl.lit("c")),
    )
    for number, part in enumerate(new.iter_slices(1000)):
        part.write_csv(tmp_path / f"{number}.csv")
    monkeypatch.setattr("gaintree.distributed.dispatch.PREDICT_FROM_CELLS", 1)
    parts, whole = (gaintree.check(model, each, by="month") for each in (tmp_path, new))
    assert str(replace(parts, source="")) == str(whole)
    parts, whole = (gaintree.evaluate(each, model=model) for each in (tmp_path, new))
    assert (str(parts), set(parts.notes)) == (str(whole), set(whole.notes))


def test_the_command_its_files_and_its_exit_status(saved, tmp_path):
    hostile = pl.col("plan").replace("b", "<script>\x1b[2J")
    trained(loans(0).with_columns(hostile), positive=True).save(path := tmp_path / "m.json")
    same, worse = (saved(loans(1, factor=f).with_columns(hostile), f"{f}.csv") for f in (1, 4))
    assert attempt("check", path, same, "--strict", "-o", tmp_path / "c.xlsx").status == 0
    assert attempt("check", path, worse, "--strict").status == 3
    outcome = attempt("check", path, worse, "-o", tmp_path / "c.html")
    assert (outcome.status, "\x1b" in outcome.out) == (0, False)
    page = (tmp_path / "c.html").read_text()
    assert "&lt;script&gt;" in page
    assert page.count("<script") == 2  # its own
    heading, *rules = openpyxl.load_workbook(tmp_path / "c.xlsx").active.values
    printed = json.loads(attempt("check", path, same, "--json").out)["rules"]
    at = [each.lower().replace("_", " ") for each in heading].index("rate now")
    assert [each[at] for each in rules] == pytest.approx([each["rate_now"] for each in printed])
    assert attempt("check", path, same, "-o", same).status == 2
    assert "Use .html" in attempt("check", path, same, "-o", tmp_path / "c.pdf").err
