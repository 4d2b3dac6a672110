"""Cuts a store's range of support into bands with round borders."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.quantities import count_for

MOST_BANDS = 10
# Dense data is mined at a high support, where even steps suit it better than multiples do.
EVEN_STEPS_FROM = Fraction(1, 10)
EVEN_STEPS = (1, 2, 5, 10)  # in per cent
STEPS_OF_A_DECADE = ((10, 15, 20, 30, 50, 70), (10, 20, 50), (10, 30), (10,))


class Band(NamedTuple):
    """It reaches up to the next band."""

    least_count: int
    least_support: float


def support_bands(manifest: Manifest) -> list[Band]:
    """Ascending from the mined threshold. There are none if no item is frequent."""
    if not manifest.frequent_items:
        return []
    for shares in _ladders(manifest):
        borders = {count_for(share, manifest.transactions): float(share) for share in shares}
        bands = [Band(manifest.min_count, manifest.min_count / manifest.transactions)]
        bands += [
            Band(*each) for each in borders.items() if manifest.min_count < each[0] <= manifest.highest_count
        ]
        if len(bands) <= MOST_BANDS:
            break
    return bands


def _ladders(manifest: Manifest) -> Iterator[list[Fraction]]:
    """Ascending supports below 100%, from the finest ladder to the coarsest."""
    if Fraction(manifest.min_count, manifest.transactions) >= EVEN_STEPS_FROM:
        for step in EVEN_STEPS:
            yield [Fraction(percent, 100) for percent in range(step, 100, step)]
    decades = range(len(str(manifest.transactions)) + 1, 1, -1)
    for steps in STEPS_OF_A_DECADE:
        yield [Fraction(step, 10**decade) for decade in decades for step in steps]
