"""Kernels give the same results interpreted and compiled, and their inputs are safe."""

import gc
import json
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import small_models

from gaintree.jit.columns import Columns
from gaintree.learn.fit import learner_for
from gaintree.options import Options
from gaintree.schema.builder import prepare


@pytest.mark.skipif("NUMBA_DISABLE_JIT" in os.environ, reason="nothing is compiled")
def test_interpreted_models_are_identical_to_compiled_ones():
    result = subprocess.run(
        [sys.executable, small_models.__file__],
        env={**os.environ, "NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout) == list(small_models.outcomes())


def sharp_learner(n_rows):
    cells = np.random.default_rng(0).random((n_rows, 1))
    return learner_for(prepare(cells, cells[:, 0] > 0.31374, Options()), Options())


def test_a_learner_keeps_the_columns_that_it_refines_thresholds_on():
    learner = sharp_learner(300_000)
    gc.collect()
    tree, _ = learner.assemble(learner.learn().nodes)
    assert tree.edges.high[1] == pytest.approx(0.31374, abs=2e-5)


def test_parameters_are_read_only():
    setup = sharp_learner(50).setup
    with pytest.raises(ValueError, match="read-only"):
        setup.limits.min_leaf = 7
    assert setup.limits.replace(min_leaf=7).min_leaf == 7
    assert setup.limits.min_leaf == 2


def test_unpickled_columns_point_to_their_own_arrays():
    columns = pickle.loads(pickle.dumps(Columns([np.arange(3.0)])))
    assert columns[0, 0] == columns.arrays[0].ctypes.data
