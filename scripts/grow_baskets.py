"""Grows a file of numbered baskets: resamples them, and swaps a fifth of the items for popular ones.

    python scripts/grow_baskets.py retail.dat 44000000 retail44m.dat

A swapped-in item is drawn from all the file's occurrences, so each item keeps its popularity.
"""

import argparse
from pathlib import Path

import numpy as np

from ssp_storage.sealed import replacing

SWAPPED_SHARE = 0.2
BASKETS_PER_STEP = 20_000


def grow(source: Path, baskets: int, target: Path, seed: int = 0) -> None:
    rows = [row for line in source.read_bytes().splitlines() if (row := list(map(int, line.split())))]
    lengths = np.array([len(row) for row in rows])
    starts = np.cumsum(lengths) - lengths
    names, occurrences = np.unique(np.concatenate(rows), return_inverse=True)
    # Each item's text, padded with zero bytes: first as it is within a line, then as it ends one.
    texts = np.array([b"%d%s" % (name, end) for end in (b" ", b"\n") for name in names])
    chance = np.random.default_rng(seed)
    with replacing(target) as file:
        for done in range(0, baskets, BASKETS_PER_STEP):
            drawn = chance.integers(len(rows), size=min(BASKETS_PER_STEP, baskets - done))
            basket = np.repeat(np.arange(len(drawn)), lengths[drawn])
            shifts = starts[drawn] - (np.cumsum(lengths[drawn]) - lengths[drawn])
            items = occurrences[np.arange(len(basket)) + shifts[basket]]
            swapped = chance.random(len(items)) < SWAPPED_SHARE
            items[swapped] = chance.choice(occurrences, swapped.sum())
            pairs = np.sort(basket * len(names) + items)
            basket, items = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(names))
            last = np.diff(basket, append=len(drawn)) > 0
            file.write(texts[items + last * len(names)].tobytes().translate(None, b"\0"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("baskets", type=int)
    parser.add_argument("target", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    grow(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
