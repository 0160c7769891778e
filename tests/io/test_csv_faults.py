"""CSV files that could lose or shift rows. Each cure that a message offers is followed."""

import csv
import io
import random

import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.io import batches
from gaintree.io.options import ReadOptions
from gaintree.io.parts import joined_cells
from gaintree.io.reader import read_cells

ROWS = [(str(20 + n), "max" if n % 3 else "basic", "yes" if n % 2 else "no") for n in range(30)]


def lines(rows, separator=",", quote=""):
    return "".join(separator.join(quote + cell + quote for cell in row) + "\n" for row in rows)


@pytest.fixture(params=["whole", "in batches"])
def read(request, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_BYTES", 150)

    def read(text, **options):
        (path := tmp_path / "table.csv").write_bytes(text.encode())
        if request.param == "whole":
            return read_cells(path, options)
        parts = batches.file_parts(path, ReadOptions.of(options))
        return joined_cells([part.read() for part in parts])

    return read


def kinds(cells):
    return [note.kind for note in cells.notes]


@pytest.mark.parametrize("gap", [1, 400])
@pytest.mark.parametrize("closing_column", [0, 1])
def test_stray_quotes_swallow_no_rows(read, gap, closing_column):
    rows = [[f"album {n}", f"side {n % 2}", str(n)] for n in range(1000)]
    rows[300][0], rows[300 + gap][closing_column] = '"Best of', 'disk 3"'
    text = lines([("title", "side", "n"), *rows], "\t")
    with pytest.raises(GaintreeError, match=r"[Ll]ine 302 .*`quote` to none"):
        read(text)
    assert list(map(list, read(text, quote="none").frame.rows())) == rows


def test_a_cell_of_lines_that_look_like_rows_can_be_kept(read):
    text = 'n,address,y\n1,"Flat 2, Hill St\nLeeds, UK",a\n2,York,b\n'
    with pytest.raises(GaintreeError, match='set `quote` to "'):
        read(text)
    assert read(text, quote='"').frame.height == 2
    assert read(text + '3,"Mill Lane\nBath",a\n').frame.height == 3


@pytest.mark.parametrize("cell", ["\n", "\r\n", "\n\n", "gold\n"])
def test_a_line_break_at_the_edge_of_a_cell_joins_no_rows(read, cell):
    text = "age,plan,y\n" + lines(ROWS) + f'60,max,"{cell}"\n' + lines(ROWS)
    assert read(text).frame.rows() == [*ROWS, ("60", "max", cell), *ROWS]
    first = lines([("plan", "age"), ("max", "20"), (f'"{cell[::-1]}"', "21"), ("max", "22")])
    assert read(first).frame["age"].to_list() == ["20", "21", "22"]


def test_equal_columns_of_one_name_are_one(read):
    text = "age,plan,age,y\n" + lines((age, plan, age, y) for age, plan, y in ROWS)
    cells = read(text)
    assert cells.frame.columns == ["age", "plan", "y"]
    assert cells.frame.rows() == ROWS
    assert [(note.kind, note.columns) for note in cells.notes] == [("copied_columns", ("age",))]
    with pytest.raises(GaintreeError, match="Duplicate column names: 'age'"):
        read(text + "60,max,61,no\n")


@pytest.mark.parametrize("ending", ["60,ma\0x,no\n", "\0" * 50])
def test_a_nul_byte_is_named_with_its_line(read, ending):
    with pytest.raises(GaintreeError, match="Line 32 holds a NUL byte") as error:
        read("age,plan,y\n" + lines(ROWS) + ending)
    assert "encoding" not in str(error.value)


def test_text_after_a_closing_quote(read):
    text = 'title\ty\n"Best of" album\ta\nother\tb\n'
    with pytest.raises(GaintreeError, match=r"Line 2 .*`quote` to none"):
        read(text)
    assert read(text, quote="none").frame["title"][0] == '"Best of" album'


def test_no_mix_of_quotes_changes_a_cell_in_silence(tmp_path):
    chance, path = random.Random(1), tmp_path / "table.tsv"
    pieces = ["x"] * 6 + ['"p', 'q"', '"p" q', '"p" "q"', 'a"b"c', '"a"', '"']
    n_read = 0
    for _ in range(400):
        rows = [["k", *chance.choices(pieces, k=2)] for _ in range(chance.randint(1, 3))]
        path.write_text(text := lines([("a", "b", "c"), *[("x", "y", "z")] * 3, *rows], "\t"))
        try:
            found = read_cells(path).frame.fill_null("").rows()
        except GaintreeError:
            continue
        n_read += 1
        expected = list(csv.reader(io.StringIO(text), delimiter="\t", strict=True))[1:]
        assert list(map(list, found)) == expected, text
    assert n_read > 50


def test_single_quotes(read):
    rows = [*ROWS, ("60", "max, plus", "no")]
    text = "age,plan,y\n" + lines(rows, quote="'")
    assert (read(text).frame.rows(), kinds(read(text))) == (rows, ["quote"])
    rare = "age,plan,y\n" + lines(ROWS) + "60,'max, plus',no\n"
    with pytest.raises(GaintreeError, match="set `quote`"):
        read(rare)
    assert read(rare, quote="'").frame.rows() == rows
    apostrophes = [("'90s", "O'Neil's"), ("'80s", "the Joneses'")] * 3
    assert read("era,owner\n" + lines(apostrophes)).frame.rows() == apostrophes


@pytest.mark.parametrize("gap", [" ", "   "])
def test_spaces_as_the_separator(read, gap):
    assert read(lines(ROWS, gap)).frame.rows() == ROWS
    assert read(lines([("age", "plan", "y"), *ROWS], gap)).frame.columns == ["age", "plan", "y"]
    assert read("full name\nAda Byron\nAlan Turing\n").frame.shape == (2, 1)
    assert read("when\n2024-01-02 10:00\n2024-01-03 11:00\n").frame.shape == (2, 1)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_row_names_from_r(read, separator):
    rows = [(f'"{n}"', age, f'"{plan}"', f'"{y}"') for n, (age, plan, y) in enumerate(ROWS, 1)]
    text = lines([('"age"', '"plan"', '"y"'), *rows], separator)
    assert read(text).frame["age", "plan", "y"].rows() == ROWS
    unquoted = text.replace('"', "")
    with pytest.raises(GaintreeError, match="Name every column, row names included"):
        read(unquoted)
    assert read(f"row{separator}{unquoted}").frame["age", "plan", "y"].rows() == ROWS


def test_bare_na_is_missing_only_where_all_text_is_quoted(read, tmp_path):
    text = '"","age","y"\n' + '"1",33,NA\n"2",NA,"NA"\n"3",41,"a,NA,b"\n' * 9
    found = read(text).frame.fill_null("")
    assert found["age", "y"].rows() == [("33", ""), ("", "NA"), ("41", "a,NA,b")] * 9
    assert gaintree.read_table(tmp_path / "table.csv")["y"].to_list() == [None, "NA", "a,NA,b"] * 9
    model = gaintree.train(tmp_path / "table.csv", "y")
    assert model.fitted.schema.label.classes == ("NA", "a,NA,b")
    assert read('"country","y"\nNA,a\nZA,b\n').frame["country"].to_list() == ["NA", "ZA"]


@pytest.mark.parametrize(
    "under",
    [
        "age in years,tariff chosen,did they leave\n",
        "int,string,string\n",
        "years,-,\n",
        "years,,left or not\nfloat64,category,bool\n",
        "c,d,d\n,,class\n",
    ],
)
def test_rows_under_the_header_are_skipped_with_a_note(read, under):
    text = "age,plan,y\n" + under + lines(ROWS)
    assert (read(text).frame.rows(), kinds(read(text))) == (ROWS, ["header_rows"])
    assert read(text, header_rows=1).frame.height == len(ROWS) + under.count("\n")
    given = read(text, header_rows=1 + under.count("\n"))
    assert (given.frame.rows(), given.notes) == (ROWS, ())


def test_descriptions_above_categories_alone(read):
    rows = [row[1:] for row in ROWS]
    for under in ("tariff chosen,did they leave\n", "d,d\n,class\n"):
        assert read("plan,y\n" + under + lines(rows)).frame.rows() == rows


@pytest.mark.parametrize("first", ["unknown,max,no", "NA,gold,maybe", "33,gold,maybe", "?,?,no"])
def test_an_odd_first_row_of_data_is_kept(read, first):
    assert read(f"age,plan,y\n{first}\n" + lines(ROWS)).frame.height == len(ROWS) + 1


def test_a_sorted_file_with_no_header_keeps_the_copies_of_its_first_row(read):
    assert read("treated,stroke\n" * 9 + "treated,well\n" * 90).frame.height == 99


def test_words_for_missing_are_no_description(read):
    text = "a,b\nrefused,refused\n" + "1,2\n3,4\n" * 5
    assert read(text, missing=["refused"]).frame.height == 11


def test_notes_of_batches_add_up(read):
    cells = read("Report\n\nage,plan,y\n" + lines(ROWS).replace("basic,no\n", "basic,no\n,,\n"))
    assert list(map(str, cells.notes)) == [
        "Skipped 2 rows above the table. Set `skip_rows` if wrong.",
        "Skipped 5 rows of empty cells.",
    ]
    assert "line 38" in cells.origin.place(29)


@pytest.mark.parametrize("text", ["007,1\n8,2\n", "\ufeff007,1\n8,2\n", "8,1\n" * 30 + "007,2\n"])
def test_parsing_numbers_keeps_leading_zeros(tmp_path, text):
    (path := tmp_path / "table.csv").write_text(text, "utf-8")
    assert read_cells(path, parse_numbers=True).frame.dtypes[0] == pl.String
