"""Files as people save them: each gives the same table, or a message that names the cause."""

import gzip
import io
import sys

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import gaintree
from gaintree import GaintreeError, GaintreeNote
from gaintree.io.reader import read_cells
from gaintree.schema.builder import prepare
from gaintree.schema.options import TableOptions

PLAIN = "plan,fee,churn\nbasic,1.5,no\nfamily plan,20,yes\nbasic,,no\n"
TABLE = {
    "plan": ["basic", "family plan", "basic"],
    "fee": [1.5, 20.0, None],
    "churn": ["no", "yes", "no"],
}
SAME = {
    "semicolon": PLAIN.replace(",", ";"),
    "tab": PLAIN.replace(",", "\t"),
    "pipe": PLAIN.replace(",", "|"),
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "bom": "\ufeff" + PLAIN,
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "spaces": PLAIN.replace(",", ", "),
    "spaces and quotes": PLAIN.replace(",no", ', "no"'),
    "no last newline": PLAIN.rstrip(),
    "blank lines at the end": PLAIN + "\n\n",
    "trailing separators": PLAIN.replace("\n", ",\n"),
    "decimal comma": PLAIN.replace(",", ";").replace(".", ","),
}
SAME_WITH_NOTE = {
    "title": ("Churn report\n\n" + PLAIN, "2 rows above"),
    "padded title": ("Churn report,,\nExported:,today,\n,,\n" + PLAIN, "3 rows above"),
    "title with a comma": ("Churn, by plan\n" + PLAIN, "1 row above"),
    "empty rows": (PLAIN.replace("yes\n", "yes\n\n,,\n"), "2 rows of empty cells"),
    "empty column": ("," + PLAIN.replace("\n", "\n,")[:-1], "1 empty column"),
    "joined files": (PLAIN.replace("yes\n", "yes\nplan,fee,churn\n"), "1 row repeating the header"),
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def columns(path, **options):
    return gaintree.read_table(path, **options).to_dict(as_series=False)


@pytest.mark.parametrize("form", SAME)
def test_same_table(saved, form):
    assert columns(saved(SAME[form])) == TABLE


@pytest.mark.parametrize("form", SAME_WITH_NOTE)
def test_same_table_with_a_note(saved, form):
    text, note = SAME_WITH_NOTE[form]
    with pytest.warns(GaintreeNote, match=note):
        assert columns(saved(text)) == TABLE


def test_gzip_standard_input_and_names_like_globs(saved, monkeypatch):
    assert columns(saved(gzip.compress(PLAIN.encode()), "table.csv.gz")) == TABLE
    assert read_cells(saved(PLAIN + "basic,1,no\n" * 40_000, "t[1]*.csv")).frame.height == 40_003
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PLAIN.encode())))
    assert columns("-") == TABLE


def test_header_is_guessed_and_can_be_overridden(saved):
    path = saved(PLAIN.partition("\n")[2])
    with pytest.warns(GaintreeNote, match="looks like data"):
        assert columns(path)["column_2"] == TABLE["fee"]
    assert list(columns(path, header="yes")) == ["basic", "1.5", "no"]
    assert len(columns(saved(PLAIN), header=False)["column_1"]) == 4
    years = "2022,2023,2024,churn\n" + "1,2,3,no\n4,5,6,yes\n" * 5
    assert list(columns(saved(years))) == ["2022", "2023", "2024", "churn"]
    assert list(columns(saved("a,y\n" + "a,n\nb,y\n" * 5))) == ["a", "y"]
    assert list(columns(saved(",x,y\n0,1,rare\n" + "1,2,no\n" * 9))) == ["unnamed_1", "x", "y"]


def test_separator_and_skipped_rows_can_be_given(saved):
    path = saved("a:b:c\n" + PLAIN.replace(",", ":"))
    assert columns(path, separator=":", skip_rows=1) == TABLE


@pytest.mark.parametrize("n_before", [1, 500, 40_000])
@pytest.mark.parametrize("row", ["basic,1", "basic,1,no,x", "basic,1,5,", "basic"])
def test_ragged_row_is_an_error_with_its_line(saved, row, n_before):
    text = "Report\nplan,fee,churn\n" + '"a, b",1,\n' * n_before + row + "\nbasic,2,no\n" * 2
    with pytest.raises(GaintreeError, match=f"Line {n_before + 3} has"):
        read_cells(saved(text))


@pytest.mark.parametrize("last", ["7,1.5,1.0", "007,,1", "7,NA,", "7.5,1e3,2", "3" * 19 + ",1,1"])
def test_a_large_file_is_typed_by_all_of_its_rows(saved, last):
    """Polars parses a large file's numbers itself, which must change nothing."""
    path = saved("code,fee,y\n" + "123,1234.5,0.0\n45,0.25,1.0\n" * 12_000 + last + "\n")
    quick, slow = (prepare(data, "y", TableOptions()) for data in (path, read_cells(path)))
    assert repr(quick.schema) == repr(slow.schema)
    np.testing.assert_array_equal(quick.values, slow.values)
    assert quick.schema.columns[0].has_levels == last.startswith(("007", "333"))


def test_quotes(saved):
    assert columns(saved('size,y\n5" disk,a\n3" disk,b\n'))["size"] == ['5" disk', '3" disk']
    assert columns(saved('x,y\n"a,\n""b""",c\n'))["x"] == ['a,\n"b"']
    with pytest.raises(GaintreeError, match="Line 3 has an unclosed quote"):
        read_cells(saved('x,y\n1,a\n2,"b\n3,c\n'))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "cp1252"])
def test_other_encodings_are_named_and_never_guessed(saved, encoding):
    path = saved("city,y\nZürich,a\n".encode(encoding))
    with pytest.raises(GaintreeError, match=r"`encoding`.*gb18030.*cp1252.*utf-16"):
        read_cells(path)
    assert columns(path, encoding=encoding)["city"] == ["Zürich"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
def test_the_nul_bytes_of_a_wide_encoding_are_no_damage(saved, encoding):
    path = saved(PLAIN.encode(encoding))
    with pytest.raises(GaintreeError, match="give its `encoding`"):
        read_cells(path)
    assert columns(path, encoding=encoding) == TABLE


def test_nul_bytes_that_pad_a_long_file_are_named(saved):
    with pytest.raises(GaintreeError, match="Line 40005 holds a NUL byte"):
        read_cells(saved(PLAIN + "basic,1,no\n" * 40_000 + "\0" * 99))


def test_refusals(saved, tmp_path):
    for path, options, message in [
        (saved("a,a,y\n1,2,3\n", "twice.csv"), {}, "Duplicate column names: 'a'"),
        (saved("", "empty.csv"), {}, "empty"),
        (tmp_path / "absent.csv", {}, "no file"),
        (saved(PLAIN), {"sheet": "x"}, "`sheet` does not apply"),
        (saved(PLAIN), {"encoding": "klingon"}, "no `encoding`"),
        (saved(PLAIN), {"seperator": ";"}, "Did you mean `separator`"),
    ]:
        with pytest.raises(GaintreeError, match=message):
            read_cells(path, options)


def test_workbook_with_a_title_and_several_sheets(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Churn report")
        for at, (name, cells) in enumerate(TABLE.items(), 1):
            sheet.write_column(3, at, [name, *cells])
        book.add_worksheet("Exact").write_column(0, 0, ["x", 0.1234567890123, "?", 1e-12])
    with pytest.warns(GaintreeNote, match="Read the sheet 'Data'"):
        assert columns(path) == TABLE
    assert columns(path, sheet="exact")["x"] == [0.1234567890123, None, 1e-12]
    with pytest.raises(GaintreeError, match="Its sheets are 'About', 'Data'"):
        read_cells(path, {"sheet": "Other"})


def test_arff_types_are_trusted(saved):
    head = "% note\n@relation r\n@attribute id numeric\n@attribute 'the grade' {1, 2, 'a, b'}\n"
    rows = "".join(f"{n},{n % 2 + 1},0 % note\n" for n in range(30)) + "30,'a, b',1\n{0 31, 1 ?}\n"
    text = head + "@attribute y {0,1}\n@data\n" + rows
    schema = prepare(saved(text, "t.arff"), "y", TableOptions()).schema
    assert [each.kind for each in schema.columns] == ["number", "category"]
    assert schema.columns[1].levels == ("1", "2", "a, b")
    assert schema.columns[1].has_missing
    assert schema.label.classes == ("0", "1")
    with pytest.raises(GaintreeError, match="Line 39 has '7'"):
        read_cells(saved(text + "32,7,0\n", "t.arff"))


def test_c45_names_and_data(saved):
    names = saved("| note\nyes, no.\nage: continuous.\ngrade: 1, 2.\nref: ignore.\n", "t.names")
    data = saved("30, 1, a, yes.\n?, 2, b, no\n", "t.data")
    expected = {"age": [30, None], "grade": ["1", "2"], "class": ["yes", "no"]}
    assert columns(names) == columns(data) == expected


def test_published_files(shared):
    assert gaintree.read_table(shared / "raw/adult.data").shape == (2000, 15)
    for path in (shared / "corpus").glob("*.parquet"):
        assert not prepare(path, "class", TableOptions()).schema.left_out, path.name


def test_telco_saved_in_every_way_gives_one_model(shared, tmp_path, saved):
    original = shared / "raw/telco_churn.csv"
    text = original.read_text()
    frame = pl.read_csv(text.replace(", ,", ",,").encode())
    frame.write_parquet(tmp_path / "t.parquet")
    frame.write_excel(tmp_path / "t.xlsx")

    def with_totals(write):
        totals = [None if total is None else write(total) for total in frame["TotalCharges"]]
        return frame.with_columns(TotalCharges=pl.Series(totals))

    german = with_totals(lambda total: f"{total:,.2f}".translate(str.maketrans(",.", ".,")))
    forms = [
        text.replace(",", "\t"),
        "\ufeffsep=|\r\n" + text.replace(",", "|").replace("\n", "\r\n"),
        "Telco customers" + "," * 20 + "\n\n" + text.replace(",", ", "),
        text.replace(", ,", ",#N/A,").replace(",Yes,", ",YES ,", 300).replace(",No\n", ",no\n", 99),
        german.write_csv(separator=";", decimal_comma=True),
        with_totals(lambda total: f"${total:,.2f}").write_csv(),
        gzip.compress(text.encode()),
    ]
    paths = [saved(form, f"{number}.csv") for number, form in enumerate(forms)]
    model = gaintree.train(original, "Churn")
    expected = model.predict_proba(original)
    for path in [*paths, tmp_path / "t.parquet", tmp_path / "t.xlsx"]:
        other = gaintree.train(path, "churn")
        assert str(other) == str(model), path.name
        assert np.array_equal(other.predict_proba(path), expected)
        assert np.array_equal(model.predict_proba(path), expected)
