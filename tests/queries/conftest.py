import pytest

from ssp_engine.analysis import stretches
from ssp_engine.cfp_tree import stored_tree

SEEDS = {
    "plain": range(60),
    "forgetful": range(60, 90),
    "threaded": range(90, 102),
    "interpreted": range(4, 8),
}


@pytest.fixture
def threaded(monkeypatch):
    """Every search goes on to three threads after its first stretch."""
    monkeypatch.setattr(stretches, "_threads_pay", lambda *_: True)
    monkeypatch.setattr(stretches, "_affordable_threads", lambda *_: 3)
    monkeypatch.setattr(stretches, "FIRST_STRETCH", 1)


@pytest.fixture(params=SEEDS)
def seeds(request, monkeypatch):
    """Seeds for a property test. Unless it is plain, cursors forget their nodes at almost every step."""
    if request.param != "plain":
        monkeypatch.setattr(stored_tree, "SCAN_ALLOWANCE", 0)
        monkeypatch.setattr(stored_tree, "MOST_ALLOWANCE", 0)
    if request.param in {"threaded", "interpreted"}:
        request.getfixturevalue(request.param)
    return SEEDS[request.param]
