"""What gets compiled: the units, their files, and the CPU levels. The build reads this file too."""

from typing import NamedTuple


class Level(NamedTuple):
    """An x86-64 instruction set. Other processors get the portable level, with no flags."""

    compiler_flags: list[str]
    cpu_flags: frozenset[str]  # as Linux names them in /proc/cpuinfo


class Unit(NamedTuple):
    """Files that are compiled as one module. Each file comes after those it imports."""

    files: list[str]
    levels: tuple[str, ...] = ("portable",)


_AVX2 = Level(["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"], frozenset({"avx2", "bmi1", "bmi2", "popcnt"}))
_AVX512 = Level(
    [*_AVX2.compiler_flags, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vpopcntdq"],
    _AVX2.cpu_flags | {"avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512_vpopcntdq"},
)

# Best first.
LEVELS = {"avx512": _AVX512, "avx2": _AVX2, "portable": Level(["-msse4.2", "-mpopcnt"], frozenset())}

UNITS = {
    "parse": Unit(
        [
            "primitives.py",
            "packed_rows.py",
            "parse/names.py",
            "parse/buffers.py",
            "parse/dictionary.py",
            "parse/vocabulary.py",
            "parse/cells.py",
            "parse/records.py",
            "parse/baskets.py",
            "parse/values.py",
            "parse/layouts.py",
            "parse/ranking.py",
            "parse/grouping.py",
            "parse/objects.py",
        ]
    ),
    "formats": Unit(
        [
            "primitives.py",
            "query/measures.py",
            "formats/digits.py",
            "formats/pieces.py",
            "formats/names.py",
            "formats/tails.py",
            "formats/lines.py",
        ]
    ),
    "generate": Unit(["primitives.py", "generate/baskets.py"]),
    "query": Unit(
        [
            "primitives.py",
            "workspace.py",
            "tree/layout.py",
            "tree/page_cache.py",
            "tree/cursor.py",
            "query/names.py",
            "query/measures.py",
            "query/ratio.py",
            "query/ranking.py",
            "query/columns.py",
            "query/rows.py",
            "query/subsets.py",
            "query/finder.py",
            "query/walk.py",
            "query/members.py",
            "query/pairs.py",
            "query/extensions.py",
            "query/passed_over.py",
            "query/itemsets.py",
            "query/remainders.py",
            "query/redundancy.py",
            "query/rule_sieve.py",
            "query/rules.py",
            "query/best_rules.py",
            "query/recommender.py",
            "query/audit.py",
        ]
    ),
    "search": Unit(
        [
            "primitives.py",
            "arena.py",
            "packed_rows.py",
            "tree/layout.py",
            "tree/encoder.py",
            "search/rows.py",
            "search/stage.py",
            "search/frame.py",
            "search/ranking.py",
            "search/counting.py",
            "search/arrays.py",
            "search/trie.py",
            "search/bitmaps.py",
            "search/bit_rows.py",
            "search/buckets.py",
            "search/representations.py",
            "search/look_ahead.py",
            "search/row_buffer.py",
            "search/partition.py",
            "search/driver.py",
            "search/pairs.py",
            "search/partners.py",
            "search/cutting.py",
            "search/router.py",
            "search/differential_matrix.py",
        ],
        levels=tuple(LEVELS),
    ),
}
