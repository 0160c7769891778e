import gc
import os
import shutil
from pathlib import Path

import pytest
from running import run

from gaintree.jit import kernels
from gaintree.precompile import precompile

# With the JIT off, a test is skipped when it reaches a larger table, or has read too many.
MOST_CELLS_IN_A_TABLE = 6_000
MOST_CELLS_IN_A_TEST = 60_000


class SmallWorkOnly:
    interpreted_seconds = 0.0
    cells_so_far = 0

    @property
    def most_cells(self):
        return 0

    @most_cells.setter
    def most_cells(self, n_cells):
        self.cells_so_far += n_cells
        if n_cells > MOST_CELLS_IN_A_TABLE or self.cells_so_far > MOST_CELLS_IN_A_TEST:
            pytest.skip("too large to run as plain Python")


def pytest_sessionstart():
    # The libraries hold millions of objects, and collecting at the usual rate costs a tenth.
    gc.set_threshold(50_000)
    if not os.environ.get("NUMBA_DISABLE_JIT"):
        precompile()


def pytest_runtest_setup():
    if os.environ.get("NUMBA_DISABLE_JIT"):
        kernels._work = SmallWorkOnly()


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


# Each window would start two renderers for its address bar. This list replaces Playwright's own,
# so it also has the features that use the network or delay input.
UNUSED_FEATURES = [
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "PreconnectToSearch",
    "AimEnabled",
    "OptimizationHints",
    "LensOverlay",
    "HttpsUpgrades",
    "PaintHolding",
]
CHROMIUM_FLAGS = [
    f"--disable-features={','.join(UNUSED_FEATURES)}",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield launched
        launched.close()
