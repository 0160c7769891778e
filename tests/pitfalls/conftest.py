import pytest
from running import run


@pytest.fixture
def saved(tmp_path):
    """Writes a Polars frame as a CSV file and gives its path."""

    def save(frame, name="table.csv"):
        frame.write_csv(tmp_path / name)
        return tmp_path / name

    return save


@pytest.fixture
def trained(saved, tmp_path):
    """Trains on a frame's column y by the command. Gives the outcome and the model's path."""

    def train(frame, *flags):
        model = tmp_path / "model.json"
        outcome = run("train", saved(frame), "--target", "y", "--no-estimate", "-o", model, *flags)
        return outcome, model

    return train
