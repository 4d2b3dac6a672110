"""The tutorial's commands run, and print what it shows."""

import os
import pty
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from report_pages import SHOP

from measure import SSP

TUTORIAL = (SHOP.parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def output_of(program, *words):
    """The messages, and then what a terminal shows."""
    screen, terminal = pty.openpty()
    command = [*(SSP if program == "ssp" else [program]), *words]
    with subprocess.Popen(command, stdout=terminal, stderr=subprocess.PIPE) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # how Linux says that the terminal was closed
            while piece := os.read(screen, 4096):
                shown += piece
        os.close(screen)
        printed = (process.stderr.read() + shown).decode().replace("\r", "")
    assert process.returncode == 0, printed
    return printed


def pattern_of(shown):
    """Dots stand for any lines, or at the end of a line for its rest."""
    lines = [".*".join(map(re.escape, line.split("..."))) + "\n" for line in shown.splitlines()]
    return "".join("(.*\n)*" if line == ".*\n" else line for line in lines)


def test_the_tutorial_does_what_it_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("datasets").symlink_to(SHOP.parent)
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n|\n)*)", TUTORIAL, re.MULTILINE)
    assert len(steps) == TUTORIAL.count("\n$ ") > 0
    for command, shown in steps:
        printed = output_of(*shlex.split(command))
        assert re.fullmatch(pattern_of(shown), printed), f"{command}\n{printed}"
    page = Path("report.html").read_bytes()
    Path("report.html").unlink()

    names = {}
    exec(re.search(r"```python\n(.*?)```", TUTORIAL, re.DOTALL)[1], names)
    assert names["offers"] == ["parmesan", "basil", "red wine"]
    assert len(names["rules"]) == len(Path("rules.csv").read_text().splitlines()) - 1
    assert Path("report.html").read_bytes() == page
