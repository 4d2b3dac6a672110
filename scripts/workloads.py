"""The data of the benchmarks, made when first needed, and the product's side of each measurement."""

import argparse
import compileall
import gzip
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import ssp_engine
import ssp_storage
from measure import SSP, Measurement, measure
from ssp_storage.sealed import replacing
from stand_ins import STAND_INS, lines_of

ROOT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = ROOT.parent / "shared" / "data" / "fimi"
ONLINE_RETAIL = PUBLIC_DATA.parent / "wild" / "OnlineRetail.parquet"


class Mined(NamedTuple):
    measurement: Measurement
    info: dict[str, Any]


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=ROOT / "build" / "data",
        metavar="DIR",
        help="where NAME.dat files are found or made, and results are written (default: build/data)",
    )


@contextmanager
def workbench(data: Path) -> Iterator[Path]:
    """A folder for results, on the data's disk. The product's bytecode is compiled, as an install does."""
    for package in (ssp_engine, ssp_storage):
        compileall.compile_dir(package.__path__[0], quiet=1)
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="results-", dir=data) as folder:
        yield Path(folder)


def dataset(name: str, data: Path) -> Path:
    """A public set (chess), a Quest set (T10I4D5m), a grown public set (retail44m) or a stand-in (till).

    Those that are made by chance take a seed after a dash, as in T10I4D5m-2.
    """
    path = data / f"{name}.dat"
    recipe, _, seed = name.partition("-")
    if path.exists():
        return path
    if (packed := PUBLIC_DATA / f"{name}.dat.gz").exists():
        with gzip.open(packed) as source, replacing(path) as target:
            shutil.copyfileobj(source, target)
    elif re.match(r"T\d+I\d+D", name):
        subprocess.run([*SSP, "generate", recipe, "-o", path, *["--seed", seed] * bool(seed)], check=True)
    elif grown := re.fullmatch(r"(\D+)(\d+)([km])", recipe):
        from grow_baskets import grow

        grow(
            dataset(grown[1], data), int(grown[2]) * {"k": 10**3, "m": 10**6}[grown[3]], path, int(seed or 0)
        )
    elif recipe in STAND_INS:
        with replacing(path) as target:
            target.writelines(lines_of(recipe, int(seed or 0)))
    elif name == "OnlineRetail" and ONLINE_RETAIL.exists():
        with replacing(path) as target:
            target.writelines(_invoices())
    else:
        raise SystemExit(f"There is no {path}. datasets/README.md says where to find public data.")
    return path


def _invoices() -> Iterator[bytes]:
    """Online Retail as baskets of numbers, which is all that the native miners read."""
    import pandas as pd

    orders = pd.read_parquet(ONLINE_RETAIL)
    items = pd.Series(pd.factorize(orders["StockCode"])[0])
    for _, basket in items.groupby(orders["InvoiceNo"].to_numpy()):
        yield " ".join(map(str, sorted(set(basket)))).encode() + b"\n"


def warm(path: Path) -> None:
    """Call it before each timed run, as a system may drop a file from its cache within a minute."""
    with path.open("rb", buffering=0) as file:
        while file.read(1 << 24):
            pass


def mine(path: Path, store: Path, *flags: object) -> Mined:
    """From the file to a new, finished store."""
    shutil.rmtree(store, ignore_errors=True)
    warm(path)
    measurement = measure([*SSP, "mine", path, "-o", store, *flags]).checked()
    return Mined(measurement, json.loads(subprocess.check_output([*SSP, "info", store, "--json"])))


def digest(store: Path) -> str:
    """Of the closed itemsets and their counts, in order."""
    with subprocess.Popen([*SSP, "itemsets", store, "--format", "fimi"], stdout=subprocess.PIPE) as listing:
        found = hashlib.file_digest(listing.stdout, "sha256").hexdigest()
    if listing.returncode:
        raise RuntimeError(f"{store} could not be listed")
    return found
