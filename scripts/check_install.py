"""Installs the committed source in each way that users do, and runs the main job outside the checkout.

    python scripts/check_install.py [wheel] [sdist] [git] [no-compiler]

The wheel is installed with no compiler to be found. `no-compiler` checks that installing the source is
then refused with a remedy. Each job runs in a folder that has a storage.py of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WAYS = ["wheel", "sdist", "git", "no-compiler"]
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "SSP_BUILD")}
NO_COMPILER = {**CLEAN, "CC": "no-such-compiler"}
FROM_PYTHON = (
    "import ssp_engine, storage; print(ssp_engine.open('seven-baskets.ssp').itemsets('all').count())"
)


def run(*command: object, **settings: object) -> str:
    return subprocess.check_output(list(map(str, command)), text=True, **{"env": CLEAN, **settings})


def new_environment(folder: Path) -> Path:
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def distribution(kind: str, folder: Path) -> Path:
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    tools = new_environment(folder / "tools")
    run(tools / "pip", "install", "--quiet", "build")
    run(tools / "python", "-m", "build", f"--{kind}", "--outdir", folder / "dist", folder / "clone")
    return next((folder / "dist").iterdir())


def check_main_job(programs: Path, folder: Path) -> None:
    (folder / "storage.py").write_text("")
    run(
        programs / "ssp",
        "mine",
        ROOT / "datasets" / "seven-baskets.dat",
        "--min-support=40%",
        "--quiet",
        cwd=folder,
    )
    closed = run(programs / "ssp", "itemsets", "seven-baskets.ssp", "--count", cwd=folder)
    frequent = run(programs / "python", "-c", FROM_PYTHON, cwd=folder)
    if (closed, frequent) != ("9\n", "21\n"):
        raise SystemExit(
            f"Found {closed.strip()} closed and {frequent.strip()} frequent itemsets, not 9 and 21."
        )


def check(way: str, folder: Path) -> None:
    programs = new_environment(folder / "environment")
    source = distribution(way, folder) if way in ("wheel", "sdist") else f"git+{ROOT.as_uri()}"
    environment = NO_COMPILER if way in ("wheel", "no-compiler") else CLEAN
    command = [programs / "pip", "install", source]
    install = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if way == "no-compiler":
        if not install.returncode or "Install a C compiler" not in install.stdout + install.stderr:
            raise SystemExit(f"With no compiler, the install did not say what to do:\n{install.stderr}")
    elif install.returncode:
        raise SystemExit(install.stdout + install.stderr)
    else:
        check_main_job(programs, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ways", nargs="*", metavar="WAY")
    ways = parser.parse_args().ways or WAYS
    if set(ways) - set(WAYS):
        parser.error(f"choose among {', '.join(WAYS)}")
    for way in ways:
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            check(way, Path(folder))
        print(f"{way}: as it should be ({time.monotonic() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
