"""The cache of compiled kernels heals itself, and follows every source that a kernel uses."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from gaintree.jit import kernel
from gaintree_part import STEP, doubled

@kernel
def answer(x):
    return doubled(x) + STEP
"""
PART = """
from gaintree.jit import helper
STEP = {}

@helper
def doubled(x):
    return {} * x
"""


@pytest.fixture
def answer(tmp_path):
    (tmp_path / "gaintree_kernel.py").write_text(KERNEL)

    def run(step=1, factor=2, given="10"):
        (tmp_path / "gaintree_part.py").write_text(PART.format(step, factor))
        program = (
            f"import gaintree_kernel as k; print(k.answer({given}), len(k.answer.stats.cache_hits))"
        )
        result = subprocess.run(
            [sys.executable, "-Bc", program],
            cwd=tmp_path,
            env={**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.split()

    return run


def test_a_changed_helper_or_constant_compiles_again(answer):
    assert [answer(), answer()] == [["21", "0"], ["21", "1"]]
    assert answer(factor=3) == ["31", "0"]
    assert answer(step=5, factor=3) == ["35", "0"]


@pytest.mark.parametrize(("ending", "size"), [("nbi", 0), ("nbc", 200)])
def test_a_cut_file_compiles_again_and_is_replaced(ending, size, answer, tmp_path):
    answer()
    [path] = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(path.read_bytes()[:size])
    assert [answer(), answer()] == [["21", "0"], ["21", "1"]]


def test_code_that_a_racing_process_left_under_the_wrong_key_is_not_run(answer, tmp_path):
    answer(), answer(given="0.25")
    one, other = sorted(tmp_path.rglob("*.nbc"))
    other.write_bytes(one.read_bytes())
    assert answer(given="0.25") == ["1.5", "0"]
