import pytest
from running import run


@pytest.fixture(scope="session")
def churn(examples):
    return examples / "churn.csv"


@pytest.fixture(scope="session")
def churn_model(churn, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "churn.json"
    run("train", churn, "--target", "churn", "--no-estimate", "--max-leaves", 8, "-o", path)
    return path


@pytest.fixture(scope="session")
def large_model(churn, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "large.json"
    run("train", churn, "--target", "churn", "--no-estimate", "--algorithm", "cls", "-o", path)
    return path
