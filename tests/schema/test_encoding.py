"""At predict time, types and spellings come from the model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gaintree import GaintreeError
from gaintree.schema.builder import prepare
from gaintree.schema.encoder import encode, encode_labelled
from gaintree.schema.options import TableOptions
from gaintree.schema.schema import MISSING, UNSEEN

TRAINING = {
    "fee": ["1.234,5", "1.234", "-"],
    "zip": ["00123", "456", "456"],
    "plan": ["Basic", "Gold", None],
    "joined": ["25/03/2024", "01/02/2024", ""],
    "flag": [True, False, True],
    "n": [1, 2, 3],
    "y": [0, 1, 1],
}
DATASET = prepare(TRAINING, "y", TableOptions(count="n"))
SCHEMA, ALL = DATASET.schema, range(5)


@pytest.mark.parametrize("row", range(3))
def test_one_row_alone_is_read_as_in_the_full_table(row, tmp_path):
    cells = {name: column[row] for name, column in reversed(TRAINING.items())}
    pl.DataFrame([cells]).write_csv(tmp_path / "row.csv", separator=";")
    by_position = [column[row] for column in TRAINING.values()][:5]
    frames = pd.DataFrame([cells]), pl.DataFrame([cells])
    for data in (cells, [cells], pd.Series(cells), *frames, by_position, tmp_path / "row.csv"):
        values = encode(data, SCHEMA, ALL).values
        np.testing.assert_array_equal(values, [column[[row]] for column in DATASET.values])


def test_other_types_and_spellings():
    batch = {"ZIP ": [123, 456, 7], "plan": ["gold ", "Silver", "?"], "flag": ["TRUE", "0", ""]}
    encoded = encode(batch, SCHEMA, [1, 2, 4])
    assert encoded.values[0] is None
    assert encoded.values[1].tolist() == [0, 1, UNSEEN]
    assert encoded.values[2].tolist() == [1, UNSEEN, MISSING]
    assert encoded.values[4].tolist() == [1, 0, MISSING]
    assert "new spellings" in str(encoded.notes[0])


def test_a_column_of_blanks_is_missing_whatever_its_type():
    for blanks in ([None] * 100, [np.nan] * 100, [""] * 100):
        values = encode(pl.DataFrame(dict.fromkeys(TRAINING, blanks)), SCHEMA, ALL).values
        assert all(np.isnan(values[at]).all() for at in (0, 3))
        assert all((values[at] == MISSING).all() for at in (1, 2, 4))


def test_errors_name_the_column():
    with pytest.raises(GaintreeError, match=r"needs 'plan'.*Did you mean 'plans'"):
        encode({"plans": "Gold"}, SCHEMA, [2])
    with pytest.raises(GaintreeError, match="'fee' holds numbers, but row 2 has 'free'"):
        encode({"fee": ["1", "free"]}, SCHEMA, [0])
    with pytest.raises(GaintreeError, match="has 2 columns"):
        encode(np.zeros((1, 2)), SCHEMA, [0])


def test_a_file_with_no_header_is_matched_by_position(tmp_path):
    pl.DataFrame(TRAINING).write_csv(tmp_path / "rows.csv", include_header=False)
    dataset = encode_labelled(tmp_path / "rows.csv", SCHEMA, ALL, {"header": "no"})
    np.testing.assert_array_equal(dataset.values, DATASET.values)
    assert dataset.labels.tolist() == TRAINING["y"]


def test_labelled_rows_bring_their_weights_and_new_classes():
    test = {"plan": ["Gold"] * 4, "n": [2, 3, 4, 5], "y": [1.0, -5.0, None, 0.0]}
    dataset = encode_labelled(test, SCHEMA, [2])
    assert dataset.schema.label.classes == (0, 1, -5)
    assert dataset.labels.tolist() == [1, 2, 0]
    assert dataset.weights.tolist() == [2, 3, 5]


def test_a_header_of_numbers_is_not_predicted_as_a_row(tmp_path):
    schema = prepare({"2023": [1], "2024": [2], "y": [0]}, "y", TableOptions()).schema
    (tmp_path / "rows.csv").write_text("2024,2023\n5,6\n")
    with pytest.raises(GaintreeError, match="`header`"):
        encode(tmp_path / "rows.csv", schema, [0])
