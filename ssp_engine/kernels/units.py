"""What gets compiled: the units, their files, and the CPU levels. The build reads this file too.

A unit is a folder that hands out compiled names. Its files, and all that they import, become one module.
"""

import re
from pathlib import Path
from typing import NamedTuple

KERNELS = Path(__file__).parent


class Level(NamedTuple):
    """An x86-64 instruction set. Other processors get the portable level, with no flags."""

    compiler_flags: list[str]
    cpu_flags: frozenset[str]  # as Linux names them in /proc/cpuinfo


_AVX2 = Level(["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"], frozenset({"avx2", "bmi1", "bmi2", "popcnt"}))
_AVX512 = Level(
    [*_AVX2.compiler_flags, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vpopcntdq"],
    _AVX2.cpu_flags | {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512_vpopcntdq"},
)

# Best first.
LEVELS = {"avx512": _AVX512, "avx2": _AVX2, "portable": Level(["-msse4.2", "-mpopcnt"], frozenset())}

# The units that were measured to gain from more than the portable level.
VECTORISED = {"search": ["avx512", "avx2"], "query": ["avx2"]}


def levels_of(unit: str) -> list[str]:
    return [*VECTORISED.get(unit, []), "portable"]


def units() -> list[str]:
    return sorted(
        each.parent.name for each in KERNELS.glob("*/__init__.py") if "exports_of" in each.read_text()
    )


def files_of(unit: str) -> list[str]:
    """Each file comes after those that it imports."""
    files: list[str] = []

    def add(file: str) -> None:
        if file not in files:
            for module in re.findall(
                r"from ssp_engine\.kernels\.([\w.]+) import", (KERNELS / file).read_text()
            ):
                add(f"{module.replace('.', '/')}.py")
            files.append(file)

    for path in sorted((KERNELS / unit).glob("[!_]*.py")):
        add(f"{unit}/{path.name}")
    return files
