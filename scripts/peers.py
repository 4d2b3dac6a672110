"""The other miners, each timed from a file of baskets to a file of closed itemsets.

pyfim comes from PyPI. The rest take part if they are on PATH under the names in `COMMANDS`. Run as a
program, this file is pyfim's side: `peers.py ALGORITHM INPUT COUNT OUTPUT`.
"""

import sys

# Usually fastest first, which cuts the others off soonest.
COMMANDS = {
    "lcm3_closed": ["lcm3_closed", "{input}", "{count}", "{output}"],
    "lcm53": ["lcm53", "Cf", "{input}", "{count}", "{output}"],
    "eclat": ["eclat", "-tc", "-s-{count}", "-v (%a)", "{input}", "{output}"],
    "fpgrowth": ["fpgrowth", "-tc", "-s-{count}", "-v (%a)", "{input}", "{output}"],
    "fpclose": ["fpclose", "{input}", "{count}", "{output}"],
    "pyfim": [sys.executable, __file__, "fpgrowth", "{input}", "{count}", "{output}"],
    "pyfim-eclat": [sys.executable, __file__, "eclat", "{input}", "{count}", "{output}"],
}


def run_pyfim(algorithm: str, source: str, count: str, target: str) -> None:
    import fim

    with open(source) as lines:
        baskets = [list(map(sys.intern, line.split())) for line in lines]
    itemsets = getattr(fim, algorithm)(baskets, target="c", supp=-int(count), report="a")
    with open(target, "w") as file:
        file.writelines(f"{' '.join(items)} ({support})\n" for items, support in itemsets)


if __name__ == "__main__":
    run_pyfim(*sys.argv[1:])
