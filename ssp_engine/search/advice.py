"""When the disk runs out: which threshold or length limit would fit, judged from the tree so far."""

from collections import Counter

from ssp_engine.quantities import format_size

# Aim below the room, as the part of the tree that is done may not be like the rest.
SAFETY = 0.5
SIGNIFICANT_BITS = 6


class Samples:
    """The depths and counts at which the tree's bytes were written, sampled whenever a thread pauses."""

    def __init__(self) -> None:
        self.bytes_by_depth: Counter[int] = Counter()
        self.bytes_by_count: Counter[int] = Counter()

    def add(self, depth: int, count: int, size: int) -> None:
        dropped = max(0, count.bit_length() - SIGNIFICANT_BITS)
        self.bytes_by_depth[depth] += size
        self.bytes_by_count[((count >> dropped) + 1) << dropped] += size


def _cut_off(sizes: Counter[int], order: list[int], share: float) -> int:
    """The first key, in that order, at which the bytes so far pass a share of all."""
    left = share * sizes.total()
    for key in order:
        left -= sizes[key]
        if left < 0:
            break
    return key


def smaller_run(samples: Samples, min_count: int, written: int, fraction_done: float, room: int) -> str:
    """`room` is what the tree could take in all."""
    if not samples.bytes_by_count or not fraction_done:
        return f"A higher threshold, such as --min-count {2 * min_count}, or --max-len 2, needs less disk."
    expected = int(written / fraction_done)
    share = SAFETY * min(1, room / max(1, expected))
    count = _cut_off(samples.bytes_by_count, sorted(samples.bytes_by_count, reverse=True), share)
    depth = _cut_off(samples.bytes_by_depth, sorted(samples.bytes_by_depth), share)
    return (
        f"The store is heading for roughly {format_size(expected)}. "
        f"--min-count {count} or --max-len {max(1, depth - 1)} would fit better, and so might --maximal."
    )
