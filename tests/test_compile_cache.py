"""The cache of compiled kernels heals itself, and follows every source that a kernel uses."""

import gc
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import gaintree
from gaintree import progress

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


def run_python(program, **environment):
    result = subprocess.run(
        [sys.executable, "-c", program],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_the_package_works_from_a_zip(tmp_path):
    model = tmp_path / "model.json"
    gaintree.train([[1], [5]] * 20, [0, 1] * 20).save(model)
    package = Path(gaintree.__file__).parent
    with zipfile.ZipFile(tmp_path / "package.zip", "w") as archive:
        for path in package.rglob("*"):
            if "__pycache__" not in path.parts:
                archive.write(path, path.relative_to(package.parent))
    program = (
        f"import gaintree; model = gaintree.load({str(model)!r}); "
        "print('.zip' in gaintree.__file__, *model.predict([[0], [7]]), model.report().html[:2])"
    )
    found = run_python(
        program, PYTHONPATH=str(tmp_path / "package.zip"), XDG_CACHE_HOME=str(tmp_path)
    )
    assert found == ["True", "0", "1", "<!"]


def test_a_users_own_compile_is_left_alone():
    import numba

    collecting = []

    def probe():
        pass

    @numba.extending.overload(probe)
    def while_compiling():
        collecting.append(gc.isenabled())
        return lambda: None

    gaintree.train([[1], [5]] * 20, [0, 1] * 20)
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        numba.njit(lambda: probe())()
    assert collecting == [True]
    assert not stages
