"""The other miners, each timed from a file of baskets to a file of results.

pyfim comes from PyPI. The rest take part if they are on PATH under the names in `COMMANDS`. Run as a
program, this file is pyfim's side: `peers.py INPUT COUNT OUTPUT`.
"""

import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from cases import Case

CONFIDENCE = 80  # percent, for rules


def _borgelt(program: str, *flags: str) -> list[str]:
    return [program, *flags, "-s-{count}", "{input}", "{output}"]


def _itemset_peers(lcm_target: str, borgelt_target: str, *others: str) -> dict[str, list[str]]:
    operands = ["{input}", "{count}", "{output}"]
    return {
        **{name: [name, *operands] for name in others},
        "lcm53": ["lcm53", f"{lcm_target}f", *operands],
        **{name: _borgelt(name, f"-t{borgelt_target}", "-v (%a)") for name in ("eclat", "fpgrowth")},
    }


COMMANDS = {
    "closed": _itemset_peers("C", "c", "lcm3_closed", "fpclose")
    | {"pyfim": [sys.executable, __file__, "{input}", "{count}", "{output}"]},
    "maximal": _itemset_peers("M", "m", "fpmax"),
    "all": _itemset_peers("F", "s", "lcm3_all"),
    # Support is that of both sides, and each rule has its count, confidence and lift.
    "rules": {
        name: _borgelt(name, "-tr", "-o", "-m2", f"-c{CONFIDENCE}", "-v (%a, %c, %l)")
        for name in ("fpgrowth", "eclat")
    },
}


def peers_for(work: str, names: str | None) -> list[str]:
    """Those that are installed, and if any are named, among those."""
    found = [name for name in COMMANDS[work] if (find_spec("fim") if name == "pyfim" else shutil.which(name))]
    return found if names is None else [name for name in found if name in names.split(",")]


def command_of(peer: str, case: Case, source: Path, target: Path) -> list[str]:
    return [word.format(input=source, count=case.count, output=target) for word in COMMANDS[case.work][peer]]


def results_in(path: Path) -> int:
    """Some miners also write the empty itemset, as a line with no item before its count."""
    counted = subprocess.run(
        ["grep", "-c", "^[0-9]", path], env={"LC_ALL": "C"}, capture_output=True, check=False
    )
    return int(counted.stdout)


def run_pyfim(source: str, count: str, target: str) -> None:
    import fim

    with open(source) as lines:
        baskets = [list(map(sys.intern, line.split())) for line in lines]
    itemsets = fim.fpgrowth(baskets, target="c", supp=-int(count), report="a")
    with open(target, "w") as file:
        file.writelines(f"{' '.join(items)} ({support})\n" for items, support in itemsets)


if __name__ == "__main__":
    run_pyfim(*sys.argv[1:])
