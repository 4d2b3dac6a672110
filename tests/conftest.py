import functools
import os
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

import cython_emulator
from ssp_engine import kernels
from ssp_engine.kernels.units import files_of
from ssp_engine.search import engine, loading
from ssp_engine.search.allowance import Allowance
from ssp_engine.search.context import Context
from ssp_storage.spool import Spool

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_addoption(parser):
    parser.addoption("--force-spilling", action="store_true", help="mine out of core however small the data")


def pytest_sessionstart():
    """Has pyarrow read from the disk, as the budgets in the tests assume.

    Linux may cache files that were just written in pieces of 2 MiB. It maps those whole, and importing
    pyarrow then takes some 30 MiB more.
    """
    if hasattr(os, "posix_fadvise") and (arrow := find_spec("pyarrow")):
        for library in Path(arrow.origin).parent.glob("*.so*"):
            with library.open("rb") as file:
                os.fsync(file.fileno())
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@pytest.fixture(scope="session", autouse=True)
def forced_spilling(request):
    """With the option, the root never fits in memory, and every waiting row goes through LMDB."""
    forcing = SimpleNamespace(on=request.config.getoption("--force-spilling"))
    real_allowance, real_append = Context.allowance, Spool.append

    def allowance(context, node):
        found = real_allowance(context, node)
        if forcing.on and not node.path:
            limit = min(found.partition, max(64, 2 * sum(node.counts)))
            found.__class__ = type("Squeezed", (Allowance,), {"partition": limit})
        return found

    def load_words(context, node, *rest):
        return None if forcing.on and not node.path else loading.load_words(context, node, *rest)

    def append(spool, piece):
        real_append(spool, piece)
        if forcing.on:
            spool._area.spill([spool], spool.resident_bytes)

    with pytest.MonkeyPatch.context() as patch:
        if forcing.on:
            patch.setattr(Context, "allowance", allowance)
            patch.setattr(Spool, "append", append)
            patch.setattr(engine, "load_words", load_words)
        yield forcing


@pytest.fixture(autouse=True)
def _unforced(request, forced_spilling, monkeypatch):
    if request.node.get_closest_marker("unforced"):
        monkeypatch.setattr(forced_spilling, "on", False)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def interpreted(monkeypatch):
    """Runs every kernel from its source, as plain Python with checked pointers."""
    monkeypatch.setattr(
        kernels, "load", functools.cache(lambda unit: cython_emulator.interpret(files_of(unit)))
    )
    yield
    del cython_emulator.PointerType.stored[1:]


@pytest.fixture(params=["compiled", "interpreted"])
def either_kernel(request):
    if request.param == "interpreted":
        request.getfixturevalue("interpreted")
