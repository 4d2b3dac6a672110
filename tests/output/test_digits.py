"""The kernel's digits against Python's own, over the whole range of floats."""

import math
import random
import struct

from ssp_engine.kernels import formats


def floats(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        yield struct.unpack("d", struct.pack("Q", rng.randrange(0x7FF << 52)))[0]
        yield -rng.randint(1, 10**4) / rng.randint(1, 10**4)
        yield round(rng.random() * 10 ** rng.randint(-6, 17), rng.randint(0, 8))


def edges():
    for value in [
        *(2.0**power for power in range(-1074, 1024)),
        *(float(f"1e{power}") for power in range(-323, 309)),
    ]:
        yield from (math.nextafter(value, 0), value, math.nextafter(value, math.inf))


def check(values):
    powers = formats.power_table()
    for value in values:
        text = formats.float_text(value, powers)
        # From 2**53 up, a shorter decimal can lie exactly halfway to the next float, and is passed over.
        assert text == repr(value) or (abs(value) >= 2**53 and float(text) == value)


def test_floats_are_written_as_repr_writes_them():
    check([*edges(), *floats(0, 50_000)])


def test_floats_are_written_within_their_room(interpreted):
    check([*list(edges())[::17], *floats(1, 300)])
