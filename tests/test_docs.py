"""Runs the examples in the README and the docs, and follows their links."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(console|python)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def script_of(page):
    """The page as a shell script. Its Python blocks run as one program, in the last's place."""
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    program = "".join(text for kind, text in blocks if kind == "python")
    last = max((at for at, (kind, _) in enumerate(blocks) if kind == "python"), default=None)
    lines = []
    for at, (kind, text) in enumerate(blocks):
        if kind == "console":
            lines += re.findall(r"^\$ (.*)", text.replace("\\\n", " "), re.MULTILINE)
        elif at == last:
            lines.append("python page.py")
    return "\n".join(lines), program


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are for a POSIX shell")
@pytest.mark.parametrize("page", [p for p in PAGES if script_of(p)[0]], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    script, program = script_of(page)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "page.py").write_text(program, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-exc", script],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr[-2000:]
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
