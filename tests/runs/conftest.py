import shutil
from types import SimpleNamespace

import pytest
from commands import DATASETS, closed

import ssp_engine
from ssp_engine import search
from ssp_engine.cli import main


@pytest.fixture
def ssp(capfd, tmp_path, monkeypatch):
    """Runs a command in this process, in a folder of its own that has the seven baskets as talk.dat."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(DATASETS / "seven-baskets.dat", "talk.dat")

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def interrupt(monkeypatch):
    """Makes the next search end in an exception, once it has written its page file."""
    build_tree = search.build_tree

    def arrange(exception=KeyboardInterrupt):
        def interrupted(*arguments):
            monkeypatch.setattr(search, "build_tree", build_tree)
            build_tree(*arguments)
            raise exception

        monkeypatch.setattr(search, "build_tree", interrupted)

    return arrange


@pytest.fixture(scope="session")
def quest(tmp_path_factory):
    """An input that takes a moment to mine, its flags, and its undisturbed result."""
    folder = tmp_path_factory.mktemp("quest")
    path = folder / "quest.dat"
    assert main(["generate", "T20I8D100kN2kP1k", "-o", str(path)]) == 0
    ssp_engine.mine(path, folder / "whole.ssp", min_count=100).close()
    return SimpleNamespace(
        path=path,
        mine=["mine", path, "--min-count", 100],
        store=folder / "whole.ssp",
        closed=closed(folder / "whole.ssp"),
    )
