import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parent.parent / "examples"


@pytest.fixture(scope="session")
def shared():
    """Public tables that may not be copied into the project: corpus/, j48/ and raw/."""
    folder = os.environ.get("GAINTREE_DATA")
    if not folder:
        pytest.skip("GAINTREE_DATA does not name a folder of reference tables")
    return Path(folder)
