"""Small work starts without Numba. The cache of kernels follows their source, and heals."""

import gc
import os
import pkgutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import gaintree
from gaintree import progress
from gaintree.options import ALGORITHMS

KERNEL = """
from gaintree.jit.kernels import expect_cells, kernel
from gaintree_part import STEP, doubled

@kernel
def answer(x: int) -> int:
    return doubled(x) + STEP
"""
PART = """
from gaintree.jit.kernels import helper
STEP = {}

@helper
def doubled(x: int) -> int:
    return {} * x
"""
ASK = """
import sys
from gaintree import progress
import gaintree_kernel
gaintree_kernel.expect_cells({})
stages = []
with progress.listening(lambda stage, _: stages.append(stage)):
    print(gaintree_kernel.answer(10))
print("compiled" if stages else "loaded" if "numba" in sys.modules else "interpreted")
"""


def run_python(program, folder=None, **environment):
    result = subprocess.run(
        [sys.executable, "-Bc", program],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.fixture
def answer(tmp_path):
    (tmp_path / "gaintree_kernel.py").write_text(KERNEL)

    def run(step=1, factor=2, n_cells=10**6):
        (tmp_path / "gaintree_part.py").write_text(PART.format(step, factor))
        return run_python(ASK.format(n_cells), tmp_path, NUMBA_CACHE_DIR=str(tmp_path / "cache"))

    return run


def test_small_work_is_interpreted_only_until_the_cache_is_filled(answer):
    assert answer(n_cells=10) == ["21", "interpreted"]
    assert answer() == ["21", "compiled"]
    assert answer(n_cells=10) == ["21", "loaded"]


def test_a_changed_helper_or_constant_compiles_again(answer, tmp_path):
    answer()
    assert answer(factor=3) == ["31", "compiled"]
    assert answer(step=5, factor=3) == ["35", "compiled"]
    assert len(list(tmp_path.glob("cache/*/*"))) == 1


def test_a_cut_file_compiles_again_and_is_replaced(answer, tmp_path):
    answer()
    [path] = tmp_path.glob("cache/*/*")
    path.write_bytes(path.read_bytes()[:200])
    assert [answer(), answer()] == [["21", "compiled"], ["21", "loaded"]]


def test_a_cache_that_cannot_be_written_only_costs_a_compile(answer, tmp_path):
    (tmp_path / "cache").write_text("a file, where a folder should be")
    assert answer() == ["21", "compiled"]


def test_classroom_tables_never_import_numba(examples, tmp_path):
    program = f"""if True:
        import sys, warnings, gaintree
        warnings.simplefilter("ignore")
        path = {str(examples / "play_tennis.csv")!r}
        target = gaintree.read_table(path).columns[-1]
        for algorithm in {ALGORITHMS}:
            str(gaintree.steps(path, target, algorithm=algorithm))
            gaintree.train(path, target, algorithm=algorithm).predict(path)
        print("numba" in sys.modules)
    """
    assert run_python(program, NUMBA_CACHE_DIR=str(tmp_path)) == ["False"]


def test_precompiling_reaches_every_kernel():
    modules = [each.name for each in pkgutil.walk_packages(gaintree.__path__, "gaintree.")]
    modules.remove("gaintree.__main__")
    program = f"""if True:
        import importlib, gaintree
        from gaintree.jit import kernels
        from gaintree.precompile import precompile
        precompile()
        before = len(kernels._kernels)
        for name in {modules}:
            importlib.import_module(name)
        print(len(kernels._kernels) - before)
    """
    assert run_python(program) == ["0"]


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
        "found = model.predict([[0], [7]] * 5000)[:2]; "
        "print('.zip' in gaintree.__file__, *found, model.report().html[:2])"
    )
    found = run_python(
        program, PYTHONPATH=str(tmp_path / "package.zip"), XDG_CACHE_HOME=str(tmp_path)
    )
    assert found == ["True", "0", "1", "<!"]


def test_a_users_own_compile_is_left_alone():
    import numba
    import numpy as np

    collecting = []

    def probe():
        pass

    @numba.extending.overload(probe)
    def while_compiling():
        collecting.append(gc.isenabled())
        return lambda: None

    def last(values, index):
        probe()
        return values[index]

    gaintree.train([[1], [5]] * 20, [0, 1] * 20)
    stages = []
    with progress.listening(lambda stage, _: stages.append(stage)):
        assert numba.njit(last)(np.arange(3), -1) == 2
    assert collecting == [True]
    assert not stages
