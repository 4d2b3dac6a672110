"""Mines with and without a cluster, and reaches into the workers to make small data behave as large."""

import subprocess
import time
from array import array
from contextlib import closing, contextmanager

import ssp_engine
from measure import SSP
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_storage.pages import Extent, PageReader


def content_of(store):
    """All of a store that is a function of the data and the settings."""
    manifest = Manifest.read(store)
    with closing(PageReader(store / manifest.page_file, manifest.pages)) as pages:
        found = {name: pages.read(Extent(*extent)) for name, extent in manifest.sections.items()}
        directory = array("Q", found.pop("directory"))
        tree = b"".join(pages.read(Extent(*directory[i : i + 2])) for i in range(0, len(directory), 2))
    found["rare_names"] = sorted(found["rare_names"].split(b"\xff"))
    figures = ["transactions", "items", "highest_count", "min_count", "closed_itemsets", "maximal", "reading"]
    return {**found, "tree": tree, **{name: getattr(manifest, name) for name in figures}}


def mined(source, store, **options):
    ssp_engine.mine(source, store, overwrite=True, **options).close()
    return content_of(store)


def run_of(store):
    return Manifest.read(store).run


def tasks_of(store):
    return {name: step["tasks"] for name, step in run_of(store)["cluster"]["steps"].items()}


def start_mining(*words, **settings):
    return subprocess.Popen([*SSP, "mine", *map(str, words)], stderr=subprocess.PIPE, text=True, **settings)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def change(client, changes, workers=None):
    """Sets attributes on the workers, each named as `module:attribute` within ssp_engine. None undoes it."""

    def apply():
        import pkgutil

        import ssp_engine

        wanted = changes or getattr(ssp_engine, "before_the_test", {})
        ssp_engine.before_the_test = before = {}
        for name, value in wanted.items():
            module, path = name.split(":")
            holder, _, attribute = path.rpartition(".")
            owner = pkgutil.resolve_name(f"ssp_engine.{module}:{holder}".replace(".:", ":"))
            if changes:
                before[name] = getattr(owner, attribute)
            setattr(owner, attribute, value)

    client.run(apply, workers=workers)


@contextmanager
def changed(client, changes, workers=None):
    change(client, changes, workers)
    try:
        yield
    finally:
        change(client, None)


def holding(kind, gate, after=0):
    """Changes that hold a task just before it finishes a bundle of a kind, once `after` such have passed.

    The worker then makes the file `gate`-PID, and goes on when that is removed.
    """
    passed = []

    def finish(bundle, *notes):
        import os

        import ssp_engine

        if bundle._name.startswith(kind):
            passed.append(None)
            if len(passed) == after + 1:
                own = gate.with_name(f"{gate.name}-{os.getpid()}")
                own.touch()
                while own.exists():
                    time.sleep(0.02)
        return ssp_engine.before_the_test["cluster.exchange:BundleWriter.finish"](bundle, *notes)

    return {"cluster.exchange:BundleWriter.finish": finish}
