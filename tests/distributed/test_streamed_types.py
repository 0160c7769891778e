"""What occurs in one batch alone still decides a column's type, or is an error with its place."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from large_tables import assert_same_model, in_memory, uneven_table

import gaintree
from gaintree import GaintreeError
from gaintree.distributed.inference import type_table
from gaintree.distributed.source import Source
from gaintree.io.batches import file_parts
from gaintree.options import Options
from gaintree.schema.builder import prepare

pytestmark = pytest.mark.usefixtures("streaming")

N_ROWS = 6000
RNG = np.random.default_rng(0)
REALS = [f"{each:.4f}" for each in RNG.normal(size=N_ROWS)]
WHOLES = [str(each) for each in RNG.integers(10_000, 13_000, N_ROWS)]
DAYS = [date(2000, 1, 1) + timedelta(int(each)) for each in RNG.integers(0, 9000, N_ROWS)]


def but(cells, cell, row=N_ROWS - 7):
    return [*cells[:row], cell, *cells[row + 1 :]]


COLUMNS = {
    "one blank": but(REALS, None),
    "one word for blank": but(REALS, "n/a"),
    "one infinity": but(REALS, "inf"),
    "one leading zero": but(WHOLES, "01234"),
    "one thousands mark": but(REALS, "1,234.5"),
    "money": but([f"${int(each):,}.50" for each in WHOLES], "-"),
    "one spelling": but(["Yes", "No"] * (N_ROWS // 2), " yes"),
    "one value": but([None] * N_ROWS, "here"),
    "empty": [None] * N_ROWS,
    "dates": but([str(each) for each in DAYS], "NA"),
    "one telling date": but([f"{1 + d.day % 12:02}/{d:%m/%Y}" for d in DAYS], "25/03/2011"),
    "many levels": [f"shop {each}" for each in WHOLES],
    "unique words": [f"c-{each:06x}" for each in RNG.permutation(N_ROWS)],
    "row numbers": [str(each) for each in range(N_ROWS)],
    "sentences": [f"the {each}th caller did not say why" for each in range(N_ROWS)],
    "rare values": [f"v{at % 9}" if at % 150 == 0 else None for at in range(N_ROWS)],
}


def file_with(tmp_path, name="c", labels=None, **columns):
    path = tmp_path / "t.csv"
    frame = pl.DataFrame({name: columns["cells"]}, {name: pl.String})
    labels = labels or ["a", "b", "a"] * (N_ROWS // 3)
    frame.with_columns(other=pl.int_range(pl.len()) % 7, label=pl.Series(labels)).write_csv(path)
    return path


def assert_same_reading(path, **options):
    streamed, whole = gaintree.train(path, "label", **options), in_memory(path, **options)
    assert streamed.training is None
    assert streamed.fitted.schema == whole.fitted.schema
    assert sorted(streamed.notes) == sorted(whole.notes)
    assert streamed.fitted.tree.counts[0].tolist() == whole.fitted.tree.counts[0].tolist()


@pytest.mark.parametrize("case", COLUMNS)
def test_a_column_is_typed_as_in_memory(case, tmp_path):
    assert_same_reading(file_with(tmp_path, "col", cells=COLUMNS[case]))


@pytest.mark.parametrize("case", ["row numbers", "many levels", "one leading zero"])
def test_a_column_named_as_an_id_is_judged_as_in_memory(case, tmp_path):
    assert_same_reading(file_with(tmp_path, "customer_id", cells=COLUMNS[case]))


@pytest.mark.parametrize("odd", ["nan", "", "2.0", "other", " 1"])
def test_labels_are_typed_as_in_memory(odd, tmp_path):
    assert_same_reading(file_with(tmp_path, cells=REALS, labels=but(["1", "2"] * 3000, odd)))


@pytest.mark.parametrize("option", [{"categorical": "c"}, {"ignore": "c"}, {"missing": "12000"}])
def test_column_options_apply(option, tmp_path):
    assert_same_reading(file_with(tmp_path, cells=but(WHOLES, "12000")), **option)


def test_a_stray_word_is_an_error_with_its_line(tmp_path):
    path = file_with(tmp_path, cells=but(REALS, "twelve"))
    with pytest.raises(GaintreeError, match=f"line {N_ROWS - 5} has 'twelve'"):
        gaintree.train(path, "label")


@pytest.mark.parametrize("line", ["1,2", "1,2,a,4", '"1,2,a'])
def test_a_ragged_row_is_an_error_with_its_line(line, tmp_path):
    path = file_with(tmp_path, cells=REALS)
    path.write_text("\n".join(but(path.read_text().split("\n"), line, 5000)))
    with pytest.raises(GaintreeError, match=r"t\.csv\. Line 5001 has"):
        gaintree.train(path, "label")


def test_titles_quoted_line_breaks_and_an_encoding_survive_the_cuts(tmp_path):
    table = uneven_table().with_columns(pl.col("kind") + '\n"é"\n;')
    path, text = tmp_path / "t.csv", table.write_csv(separator=";", line_terminator=";\r\n")
    path.write_bytes(f"Export\r\n\r\n{text}".encode("cp1252"))
    streamed = gaintree.train(path, "label", encoding="cp1252", ignore="unnamed_6")
    whole = gaintree.train(table, "label")
    assert streamed.training is None
    assert str(streamed) == str(whole)


def write_folder(folder, frames):
    for at, frame in enumerate(frames):
        frame.write_parquet(folder / f"part-{at}.parquet")
    (folder / "_SUCCESS").write_text("done")
    return folder


def test_files_may_be_empty_and_differ_in_types_and_order(tmp_path):
    table = uneven_table().with_columns(flag=pl.when(pl.int_range(pl.len()) >= 1000).then("flag"))
    frames = [
        table.clear().cast(pl.String),
        table[:1000].with_columns(flag=None).cast({"label": pl.Int8, "kind": pl.Categorical}),
        table[1000:2500].cast({"whole": pl.Float32}),
        table[2500:].select(reversed(table.columns)),
    ]
    folder = write_folder(tmp_path, frames)
    for name in (folder, folder / "part-*"):
        assert_same_model(gaintree.train(name, "label"), gaintree.train(table, "label"))
        assert str(in_memory(name)) == str(gaintree.train(table, "label"))


def test_files_with_other_columns_are_refused(tmp_path):
    folder = write_folder(tmp_path, [uneven_table(), uneven_table().drop("flag")])
    for train in (gaintree.train, in_memory):
        with pytest.raises(GaintreeError, match=r"part-1\.parquet.*'flag'"):
            train(folder, "label")


def test_folder_names_are_columns(tmp_path):
    table = uneven_table()
    table.write_parquet(tmp_path / "not=mine", partition_by="kind")
    for file in tmp_path.rglob("*.parquet"):
        pl.read_parquet(file, hive_partitioning=False).drop("kind", strict=False).write_parquet(
            file
        )
    expected = gaintree.train(table.select(pl.exclude("kind"), "kind"), "label")
    assert_same_model(gaintree.train(tmp_path / "not=mine", "label"), expected)


def test_a_file_whose_name_looks_like_a_pattern_is_read_as_it_is(tmp_path):
    uneven_table().write_csv(tmp_path / "t[1].csv")
    uneven_table(2, 100).write_csv(tmp_path / "t1.csv")
    assert gaintree.train(tmp_path / "t[1].csv", "label").fitted.tree.counts[0].sum() == 4000


def test_every_type_that_parquet_states(tmp_path):
    number, words = pl.Series(RNG.integers(0, 3000, N_ROWS)), pl.Series(COLUMNS["many levels"])
    number[N_ROWS - 3] = None
    kinds = (pl.UInt16, pl.Float32, pl.Decimal(9, 2), pl.Date, pl.Duration("ms"), pl.Time)
    columns = {f"c{at}": number.cast(kind) for at, kind in enumerate(kinds)} | {
        "moment": (number * 10**9).cast(pl.Datetime("ms", "UTC")),
        "truth": number > 100,
        "grouped": words.cast(pl.Categorical),
        "ranked": words.cast(pl.Enum(words.unique().sort(descending=True))),
        "bytes": words.cast(pl.Binary),
        "lists": [[1]] * N_ROWS,
        "nothing": [None] * N_ROWS,
        "label": pl.Series(["a", "b"] * 3000, dtype=pl.Enum(["b", "a", "unused"])),
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    assert_same_reading(tmp_path / "t.parquet")


def typed_in_parts(path, target="label", **options):
    parts = file_parts(path, Options())
    source = Source(parts, [part.size for part in parts])
    table = type_table(source, target, Options(**options))
    return table, [each for part in parts if (each := table.reading.dataset(part))]


@pytest.mark.parametrize("target", ["label", "spend"])
@pytest.mark.parametrize("group", [None, "shop"])
def test_the_parts_add_up_to_the_table_in_memory(target, group, saved):
    random = np.random.default_rng(1)
    columns = {
        "patient_id": random.permutation(np.arange(N_ROWS) // 6),
        "shop": [f"s{int(each)}" for each in random.exponential(300, N_ROWS)],
        "code": [f"k{int(each)}" for each in random.exponential(300, N_ROWS)],
        "n": random.integers(0, 3, N_ROWS),
        "w": but(random.random(N_ROWS).tolist(), 0.0),
        "day": [f"{each:%d/%m/%y}" for each in DAYS],
        "spend": but([f"${each:,.2f}" for each in random.lognormal(6, 1, N_ROWS)], "n/a", 9),
        "label": but(["a", "b", " b", "NA"] * (N_ROWS // 4), "weightless"),
    }
    columns["n"][N_ROWS - 7] = 1
    path = saved(pl.DataFrame(columns))
    options = {"count": "n", "weight": "w", "time": "day", "group": group}
    table, parts = typed_in_parts(path, target, **options)
    whole = prepare(path, target, Options(**options))
    assert len(parts) > 5
    assert table.sample.schema == whole.schema
    assert whole.schema.group == (group or "patient_id")
    assert set(table.sample.notes) == set(whole.notes)
    assert [part.n_rows for part in parts] == table.part_rows
    assert table.weight == pytest.approx(whole.weights.sum())
    if whole.n_classes:
        assert table.class_weights == pytest.approx(whole.class_weights())
    for name in ("labels", "counts", "importance", "groups", "times"):
        joined = np.concatenate([getattr(part, name) for part in parts])
        np.testing.assert_allclose(joined, getattr(whole, name), rtol=1e-12)
    np.testing.assert_array_equal(np.hstack([part.values for part in parts]), whole.values)
    assert set(table.sample.groups) <= set(whole.groups)


def test_an_infinite_target_is_an_error_with_its_line(tmp_path):
    path = file_with(tmp_path, cells=REALS, labels=but(REALS, "inf"))
    with pytest.raises(GaintreeError, match=f"infinite in .*line {N_ROWS - 5}"):
        typed_in_parts(path)


@pytest.mark.parametrize("ignore_index", [False, True])
def test_labels_stay_with_their_rows_after_a_dask_shuffle(ignore_index):
    dd = pytest.importorskip("dask.dataframe")
    x = RNG.random(N_ROWS)
    table = pl.DataFrame({"x": x, "key": RNG.integers(0, 99, N_ROWS), "y": x > 0.5}).to_pandas()
    shuffled = dd.from_pandas(table, npartitions=8).shuffle("key", ignore_index=ignore_index)
    for labels in (shuffled["y"], shuffled["y"].astype(int) * 1):
        fitted = gaintree.TreeClassifier().fit(shuffled[["x"]], labels)
        assert fitted.score(table[["x"]], table["y"]) > 0.99
