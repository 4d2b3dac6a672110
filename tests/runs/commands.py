"""Ways to run `ssp` as a process of its own, and to read what it made."""

import ctypes
import json
import os
import resource
import subprocess
from pathlib import Path

import ssp_engine
from measure import SSP

DATASETS = Path(__file__).resolve().parents[2] / "datasets"
PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE = 1


def start(*words, **settings):
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **settings}
    return subprocess.Popen([*SSP, *map(str, words)], **settings)


def run(*words, **settings):
    done = subprocess.run([*SSP, *map(str, words)], capture_output=True, text=True, timeout=120, **settings)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def wait_for_phase(process, phase):
    """Reads `--progress json` until a phase begins."""
    for line in process.stderr:
        if json.loads(line).get("phase") == phase:
            return
    raise AssertionError(f"the run ended before {phase}")


def limited(kind, value):
    return lambda: resource.setrlimit(kind, (value, value))


def bound_by_permissions():
    """Run in a child before it starts, this makes file modes hold for root too."""
    if os.geteuid() == 0:
        assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) == 0


def closed(store):
    """The closed itemsets in their order, as text."""
    listing = Path(store).with_suffix(".listing")
    with ssp_engine.open(store) as opened:
        opened.itemsets().write(listing, format="fimi")
    text = listing.read_text()
    listing.unlink()
    return text


def info(store):
    with ssp_engine.open(store) as opened:
        return opened.info()


def files_in(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }
