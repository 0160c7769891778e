"""Seeded properties: a damaged file is read or refused, and never ends in a traceback."""

import csv
import gzip
import io
import random

import polars as pl
import pytest

from gaintree import GaintreeError
from gaintree.io.reader import read_cells
from gaintree.schema.builder import prepare
from gaintree.schema.options import TableOptions

ROWS = "".join(
    f'{n}.5,"a, {n % 3}",2024-01-{n + 1:02},{"yes" if n % 2 else "no"}\n' for n in range(25)
)
CSV = ("x,kind,day,y\n" + ROWS).encode()
ARFF = (
    "@relation r\n@attribute x real\n@attribute kind {'a, 0','a, 1','a, 2'}\n"
    "@attribute day date\n@attribute y {yes,no}\n@data\n" + ROWS
).encode()


def written(write):
    buffer = io.BytesIO()
    write(pl.read_csv(CSV), buffer)
    return buffer.getvalue()


SAMPLES = {
    "csv": CSV,
    "arff": ARFF,
    "gzip": gzip.compress(CSV, mtime=0),
    "parquet": written(pl.DataFrame.write_parquet),
    "feather": written(pl.DataFrame.write_ipc),
    "json": written(pl.DataFrame.write_json),
    "jsonl": written(pl.DataFrame.write_ndjson),
    "xlsx": written(pl.DataFrame.write_excel),
}
PIECES = [*(bytes([byte]) for byte in b",;\t\"'\n\r\0\xff%{}(-e. "), b"", b"9" * 400, b"\n\n"]


def damaged(data, chance):
    how = chance.random()
    if how < 0.25:
        return data[: chance.randrange(chance.choice([20, len(data)]))]
    if how < 0.3:
        return chance.randbytes(200)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(chance.choice([20, len(data), len(data)]))
        data = data[:at] + chance.choice(PIECES) + data[at + chance.randrange(3) :]
    return data


@pytest.mark.parametrize("kind", SAMPLES)
def test_damaged_files(kind, tmp_path):
    chance, path = random.Random(kind), tmp_path / "table"
    messages = []
    for _ in range(150):
        path.write_bytes(damaged(SAMPLES[kind], chance))
        try:
            dataset = prepare(path, "y", TableOptions())
        except GaintreeError as error:
            messages.append(str(error))
        else:
            assert all(len(column) == dataset.n_rows for column in dataset.values)
    assert messages
    assert all(message.isprintable() for message in messages)


def test_cells_agree_with_the_standard_library(tmp_path):
    chance, path = random.Random(0), tmp_path / "table.csv"
    for _ in range(150):
        text = "a,b,c\n" + "x,y,z\n" * 3
        for _ in range(chance.randint(1, 5)):
            cells = chance.choices(["x", "", '"p,q"', '"p\nq"', '5"', '"a""b"'], k=3)
            text += ",".join(["k", *cells[: chance.choice([2] * 8 + [1, 3])]]) + "\n"
        path.write_bytes(text.encode())
        expected = list(csv.reader(io.StringIO(text)))[1:]
        if all(len(row) == 3 for row in expected):
            assert list(map(list, read_cells(path).frame.fill_null("").rows())) == expected, text
        else:
            with pytest.raises(GaintreeError, match=r"Line \d+ has"):
                read_cells(path)
