"""Random numbers for sampling. They depend on a counter alone, so a sample is the same each time."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import bit, f64, i64, scramble, u64


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def random_fraction(counter: u64) -> f64:
    """From 0 up to 1."""
    mixed: u64 = scramble(counter + 1)
    mixed = scramble(mixed ^ (mixed >> 31))
    mixed = scramble(mixed ^ (mixed >> 29))
    return cython.cast(i64, mixed >> 11) / cython.cast(f64, bit(53))
