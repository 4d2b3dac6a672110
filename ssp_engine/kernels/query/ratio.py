"""Exact comparisons of ratios of counts, which seldom need more than floating point."""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import f64, i64

# Far more than the rounding of three factors and their products can add up to.
CLEAR_GAP = cython.declare(cython.const[f64], 1e-12)


@cython.final
@cython.cclass
class Ratio:
    """A fraction of any size."""

    fraction: Any
    numerator: f64
    denominator: f64
    exact_below: f64  # products below this have not been rounded

    def __init__(self, fraction: Any) -> None:
        self.fraction = fraction
        if fraction.numerator < 2**53 and fraction.denominator < 2**53:
            self.numerator = fraction.numerator
            self.denominator = fraction.denominator
            self.exact_below = 2**53
        else:
            self.numerator = min(fraction, 2**128)
            self.denominator = 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def reached_by(self, above: i64, times: i64, below: i64, by: i64) -> cython.int:
        """Whether (above * times) / (below * by) is at least this fraction."""
        left: f64 = self.denominator * above * times
        right: f64 = self.numerator * below * by
        if (max(left, right) < self.exact_below) or max(left - right, right - left) > CLEAR_GAP * right:
            return left >= right
        return self.reached_exactly(above, times, below, by)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def reached_exactly(self, above: i64, times: i64, below: i64, by: i64) -> cython.int:
        with cython.gil:
            return self.fraction.denominator * above * times >= self.fraction.numerator * below * by
