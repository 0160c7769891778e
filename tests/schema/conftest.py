import warnings

import pytest

import gaintree
from gaintree.distributed import dispatch, survey
from gaintree.io import batches


@pytest.fixture(params=["in memory", "streamed"])
def either_way(request, monkeypatch):
    """Runs a test twice: with files read whole, and with them read in batches and sampled."""
    if request.param == "streamed":
        monkeypatch.setattr(dispatch, "TRAIN_FROM_CELLS", 1)
        monkeypatch.setattr(dispatch, "PREDICT_FROM_CELLS", 1)
        monkeypatch.setattr(batches, "BATCH_BYTES", 4_000)
        monkeypatch.setattr(survey, "SAMPLE_ROWS", 500)


@pytest.fixture
def reloaded(tmp_path):
    """Saves a model as model.json and opens it again."""

    def reload(model):
        model.save(tmp_path / "model.json")
        return gaintree.load(tmp_path / "model.json")

    return reload


@pytest.fixture
def notes_of():
    """The notes that a call raises, as one text."""

    def record(function, *arguments, **options):
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            function(*arguments, **options)
        return "\n".join(str(each.message) for each in raised)

    return record
