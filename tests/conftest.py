import functools
from pathlib import Path

import pytest

import cython_emulator
from ssp_engine import kernels
from ssp_engine.kernels.units import UNITS

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def interpreted(monkeypatch):
    """Runs every kernel from its source, as plain Python with checked pointers."""
    monkeypatch.setattr(
        kernels, "load", functools.cache(lambda unit: cython_emulator.interpret(UNITS[unit].files))
    )
    yield
    del cython_emulator.PointerType.stored[1:]
