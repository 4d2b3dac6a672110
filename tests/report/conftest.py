import itertools
from contextlib import ExitStack

import pytest
from report_pages import SHOP

import ssp_engine as ssp


@pytest.fixture(scope="module")
def mined(tmp_path_factory):
    """Mines a store, by default of the corner shop."""
    folder, numbers = tmp_path_factory.mktemp("stores"), itertools.count()
    with ExitStack() as stores:

        def mine(source=SHOP, name=None, **settings):
            return stores.enter_context(ssp.mine(source, folder / f"{name or next(numbers)}.ssp", **settings))

        yield mine


@pytest.fixture(scope="module")
def shop(mined):
    return mined(name="shop", min_count=5)
