import pytest
from awkward_rows import dated_table
from running import attempt, run

import gaintree


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "model.json"
    gaintree.train(dated_table(0), "label").save(path)
    return path


@pytest.mark.parametrize("form", ["sql", "python", "onnx", "pmml", "svg", "dot", "png"])
def test_the_ending_picks_the_form(path, tmp_path, form):
    written = tmp_path / f"out.{form.replace('python', 'py')}"
    run("export", path, "-o", written)
    expected = getattr(gaintree.load(path), f"to_{form}")()
    assert written.read_bytes() == (expected if form in ("onnx", "png") else expected.encode())


def test_prefix_and_keep(path):
    printed = run("export", path, "--to", "sql", "--prefix", "m_", "--keep", "id,real").out
    assert printed == gaintree.load(path).to_sql(prefix="m_", keep=["id", "real"])


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "Say what to write with --to"),
        (["--to", "onnx"], "Name a file with -o"),
        (["--to", "pmml", "--prefix", "m_"], "--prefix applies only to --to sql"),
        (["--to", "sql", "--marks"], "--marks applies only to --to svg, --to png or --to dot"),
    ],
)
def test_mistakes_are_named(path, flags, complaint):
    outcome = attempt("export", path, *flags)
    assert outcome.status == 2 and complaint in outcome.err
