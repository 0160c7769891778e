"""Runs the examples in the README and the docs, and follows their links."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from running import run, spawn

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def commands_of(page):
    """Its Python blocks run as one program, in the last's place."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    program = "".join(text for kind, text in blocks if kind == "python")
    last = max((at for at, (kind, _) in enumerate(blocks) if kind == "python"), default=None)
    lines = []
    for at, (kind, text) in enumerate(blocks):
        if kind == "console":
            lines += re.findall(r"^\$ (.*)", text.replace("\\\n", " "), re.MULTILINE)
        elif at == last:
            lines.append("python page.py")
    return lines, program


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", [p for p in PAGES if commands_of(p)[0]], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch):
    commands, program = commands_of(page)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(program, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for command in commands:
        # Starting a process is most of a command's time, so only the README's get one each.
        if command.startswith("gaintree ") and page.name != "README.md":
            assert "Traceback" not in run(*shlex.split(command, comments=True)[1:]).err
            continue
        result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
        assert result.returncode == 0, result.stderr[-2000:]
        assert "Traceback" not in result.stderr


WORKBENCHES = {
    command
    for page in PAGES
    for command in re.findall(r"^gaintree (workbench .*)", page.read_text("utf-8"), re.MULTILINE)
}


@pytest.mark.parametrize("command", sorted(WORKBENCHES))
def test_workbench_examples_serve_their_page(command, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    merged = {"stderr": subprocess.STDOUT, "text": True}
    with spawn(*command.split(), "--no-browser", cwd=tmp_path, **merged) as server:
        try:
            line = next(line for line in server.stdout if "http://" in line)
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<html" in direct.open(re.search(r"http://\S+", line)[0]).read()
        finally:
            server.send_signal(signal.SIGINT)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
