import itertools

import pytest

import ssp_engine as ssp
from oracle import TALK, write_reference_store
from ssp_engine.cli import main


@pytest.fixture
def store_of(tmp_path):
    """Opens a store of the baskets, made by the reference writer."""
    numbers = itertools.count()
    stores = []

    def make(baskets, min_count=1, memory=None, **settings):
        folder = write_reference_store(tmp_path / f"{next(numbers)}.ssp", baskets, min_count, **settings)
        stores.append(ssp.open(folder, memory=memory))
        return stores[-1]

    yield make
    for store in stores:
        store.close()


@pytest.fixture
def talk(store_of):
    return store_of(TALK, 3)


@pytest.fixture
def wide(store_of):
    """Few closed itemsets, but many batches of all itemsets and of rules."""
    names = [f"item{index}" for index in range(15)]
    return store_of([names[:size] for size in range(9, 16) for _ in range(size)] + [names[5:]])


@pytest.fixture
def command(capsys):
    """Runs `ssp` in this process, and returns its exit status, its stdout and its stderr."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run
