import pytest

from ssp_engine.cfp_tree import stored_tree


@pytest.fixture(params=["compiled", "forgetful", "interpreted"])
def seeds(request, monkeypatch):
    """Seeds for a property test. Unless plainly compiled, cursors forget what they decoded at every step."""
    if request.param != "compiled":
        monkeypatch.setattr(stored_tree, "SCAN_ALLOWANCE", 0)
        monkeypatch.setattr(stored_tree, "MOST_ALLOWANCE", 0)
    if request.param == "interpreted":
        request.getfixturevalue("interpreted")
    return {"compiled": range(80), "forgetful": range(80, 120), "interpreted": range(4, 9)}[request.param]
