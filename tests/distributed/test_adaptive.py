"""A scheduler that has no workers when it is joined."""

import logging

import pytest

import gaintree
from gaintree import GaintreeError

distributed = pytest.importorskip("distributed", reason="gaintree[dask] is not installed")


@pytest.fixture
def empty_cluster():
    with distributed.LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    ) as cluster:
        yield cluster


def test_an_adaptive_cluster_starts_its_first_worker(empty_cluster, examples):
    path = examples / "churn.csv"
    empty_cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=50)
    model = gaintree.train(path, "churn", scheduler=empty_cluster.scheduler_address)
    assert str(model) == str(gaintree.train(path, "churn"))


def test_a_cluster_that_gets_no_worker_is_named(empty_cluster, examples, monkeypatch):
    monkeypatch.setattr("gaintree.distributed.dask.client.WORKER_SECONDS", 0.2)
    with pytest.raises(GaintreeError, match="has no workers"):
        gaintree.train(examples / "churn.csv", "churn", scheduler=empty_cluster.scheduler_address)
