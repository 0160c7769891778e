"""What only a real process shows: imports, pipes, signals and locales."""

import os
import signal
import subprocess
import sys

import pytest
from running import spawn

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and signals")


def libraries_loaded_by(code):
    report = "import sys; print(*{name.split('.')[0] for name in sys.modules}, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}\n{report}"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def commands(*lines):
    calls = (f"assert main({[str(word) for word in line]}) == 0" for line in lines)
    return "\n".join(["from gaintree.cli.main import main", *calls])


def test_help_loads_no_heavy_library():
    loaded = libraries_loaded_by(commands(["--help"], ["train", "--help"]))
    assert not loaded & {"numpy", "polars", "numba", "sklearn", "rich", "jinja2"}


def test_showing_and_exporting_load_neither_numba_nor_sklearn(churn_model):
    code = commands(
        ["show", churn_model],
        ["show", churn_model, "--node", 1, "--json"],
        ["rules", churn_model],
        *(["export", churn_model, "--to", form] for form in ("sql", "python", "svg", "dot")),
    )
    code += f"\nimport gaintree; print(gaintree.load({str(churn_model)!r}))"
    loaded = libraries_loaded_by(code)
    assert "numpy" in loaded
    assert not loaded & {"numba", "llvmlite", "sklearn"}


def test_a_table_is_read_from_standard_input(churn, churn_model):
    process = spawn("predict", churn_model, "-", stdin=subprocess.PIPE)
    out, _ = process.communicate(churn.read_bytes())
    assert (process.returncode, out.count(b"\n")) == (0, 5001)


@posix_only
def test_a_file_redirected_in_is_an_input_too(churn_model, tmp_path):
    (tmp_path / "data.csv").write_text("x\n1\n")
    with open(tmp_path / "data.csv") as data:
        process = spawn("predict", churn_model, "-", "-o", data.name, stdin=data)
        assert b"also an input" in process.communicate()[1]
    assert process.returncode == 2


@posix_only
@pytest.mark.parametrize("verb", ["show", "predict", "train"])
def test_a_closed_pipe_is_quiet_and_loses_no_file(verb, churn, churn_model, tmp_path):
    saves = ["-o", tmp_path / "m.json", "--report", tmp_path / "page.html"]
    words = {
        "show": [churn_model],
        "predict": [churn_model, churn],
        "train": [churn, "--target", "churn", *saves],
    }
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn(verb, *words[verb], stdout=writer)
    os.close(writer)
    told = process.communicate()[1].decode().splitlines()
    assert process.returncode == 141
    assert [line for line in told if not line.startswith("Saved") and line[-3:] != "..."] == []
    assert len(os.listdir(tmp_path)) == (2 if verb == "train" else 0)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_under_stdout_is_an_error(churn_model):
    with open("/dev/full", "w") as full:
        process = spawn("show", churn_model, stdout=full)
        assert process.communicate()[1] == b"error: No space left on device.\n"
    assert process.returncode == 1


# A stand-in for a verb that is stuck in a compiled loop, where Python sees no signal.
STUCK = """
import hashlib
from gaintree.cli import process, show
def run(arguments):
    print(flush=True)
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
show.run = run
process.launch()
"""


@posix_only
def test_ctrl_c_ends_even_a_compiled_loop():
    words = [sys.executable, "-c", STUCK, "show", "m.json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[1] == b""
        finally:
            process.kill()
    assert process.returncode == 130


@pytest.fixture
def chinese_model(examples, tmp_path):
    import gaintree

    model = gaintree.train(examples / "buys_computer_zh.csv", "买计算机", count="计数")
    model.save(tmp_path / "zh.json")
    return tmp_path / "zh.json"


def test_a_pipe_gets_utf8_in_any_locale(chinese_model):
    process = spawn("show", chinese_model, environment={"PYTHONIOENCODING": "ascii"})
    out, err = process.communicate()
    assert (process.returncode, err) == (0, b"")
    assert "├─ 年龄" in out.decode()


@posix_only
def test_an_ascii_terminal_gets_ascii_and_colour(chinese_model):
    environment = {"PYTHONIOENCODING": "ascii", "TERM": "xterm", "NO_COLOR": ""}
    screen, terminal = os.openpty()
    process = spawn("show", chinese_model, "--depth", 1, stdout=terminal, environment=environment)
    assert (process.communicate()[1], process.returncode) == (b"", 0)
    os.close(terminal)
    shown = os.read(screen, 65536).decode("ascii")
    os.close(screen)
    assert "|- \x1b[0m\\u5e74\\u9f84" in shown


def test_it_runs_where_no_cache_can_be_written(churn, churn_model):
    # Root may write anywhere, so Numba is left only the one place that is not set up.
    environment = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": ""}
    process = spawn("predict", churn_model, churn, environment=environment)
    out, err = process.communicate()
    assert (process.returncode, out.count(b"\n")) == (0, 5001), err


@posix_only
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_output_to_a_descriptor_appends(name, churn, churn_model, tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as appended:
        process = spawn("predict", churn_model, churn, "-o", name, stdout=appended)
        process.communicate()
    lines = log.read_text().splitlines()
    assert (process.returncode, lines[0], len(lines)) == (0, "earlier", 5002)


WRITING = """
import hashlib, time
import polars as pl
from gaintree.cli import process, show
from gaintree.io.writer import write_table
def batches():
    yield pl.DataFrame(dict(customer=["Ada"]))
    print(flush=True)
    {wait}
show.run = lambda arguments: write_table(batches(), arguments.model)
process.launch()
"""


@posix_only
@pytest.mark.parametrize(
    ("name", "wait"),
    [
        ("out.csv", "time.sleep(99)"),
        ("out.csv", 'hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)'),
        ("out.parquet", "time.sleep(99)"),
    ],
)
def test_sigterm_while_writing_leaves_no_draft(name, wait, tmp_path):
    words = [sys.executable, "-c", WRITING.format(wait=wait), "show", tmp_path / name]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            assert len(os.listdir(tmp_path)) == 1
            process.terminate()
            process.wait(60)
        finally:
            process.kill()
    assert (process.returncode, os.listdir(tmp_path)) == (143, [])


POOLS = """
import multiprocessing, sys
import gaintree
from gaintree.io.reader import read_cells
def count(path):
    try:
        return read_cells(path).frame.height
    except gaintree.GaintreeError as error:
        return error
def in_pool(method):
    with multiprocessing.get_context(method).Pool(1) as pool:
        print(pool.apply_async(count, sys.argv[1:]).get(120))
if __name__ == "__main__":
    in_pool("fork")
    count(sys.argv[1])
    in_pool("fork")
    in_pool("spawn")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_pool_reads_or_says_to_use_spawn(churn, tmp_path):
    (script := tmp_path / "pools.py").write_text(POOLS)
    done = subprocess.run([sys.executable, script, churn], capture_output=True, text=True)
    before, after, spawned = done.stdout.splitlines()
    assert before == spawned == "5000"
    assert after == "5000" or 'get_context("spawn")' in after
