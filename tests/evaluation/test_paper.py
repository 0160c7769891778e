import re
import runpy
import sys


def test_the_papers_experiment_runs_on_the_example_table(examples, monkeypatch, capsys):
    monkeypatch.delenv("GAINTREE_DATA", raising=False)
    monkeypatch.setattr(sys, "argv", ["paper.py", "--repeats", "2"])
    runpy.run_path(str(examples.parent / "benchmarks/paper.py"), run_name="__main__")
    printed = capsys.readouterr().out
    overall = re.findall(r"^\| (?:improved )?ID3 \|.* / .* \| ([\d.]+)% \|$", printed, re.M)
    plain, improved = map(float, overall)
    assert improved > plain
    assert printed.count("| ID3 with ") == 4
