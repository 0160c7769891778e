import pytest

from gaintree.distributed import dispatch as sizing
from gaintree.distributed import survey
from gaintree.io import batches


@pytest.fixture
def streaming(monkeypatch):
    """Every file is large: it is cut into many batches, of which a small sample is drawn."""
    monkeypatch.setattr(sizing, "TRAIN_FROM_CELLS", 1)
    monkeypatch.setattr(sizing, "PREDICT_FROM_CELLS", 1)
    monkeypatch.setattr(batches, "BATCH_CELLS", 4_000)
    monkeypatch.setattr(batches, "BATCH_BYTES", 16_000)
    monkeypatch.setattr(survey, "SAMPLE_ROWS", 500)


@pytest.fixture(scope="module")
def client():
    """Two worker processes on loopback."""
    pytest.importorskip("distributed", reason="gaintree[dask] is not installed")
    from gaintree.distributed.dask.client import connected

    with connected(None, 2) as started:
        yield started


@pytest.fixture
def on_cluster(client, streaming):
    with client.as_current():
        yield client
