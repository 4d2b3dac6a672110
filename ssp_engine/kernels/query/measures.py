"""Each measure of a rule, from its counts. docs/queries.md gives the definitions and their edge cases."""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, erfc, exp, lgamma, log, log1p, sqrt

if not cython.compiled:
    from ssp_engine.kernels.primitives import address_of, f64, i64, p_f64, p_i64

# In the order of analysis.measures.MEASURES.
SUPPORT = cython.declare(cython.const[i64], 0)
CONFIDENCE = cython.declare(cython.const[i64], 1)
LIFT = cython.declare(cython.const[i64], 2)
ANTECEDENT_SUPPORT = cython.declare(cython.const[i64], 3)
CONSEQUENT_SUPPORT = cython.declare(cython.const[i64], 4)
LEVERAGE = cython.declare(cython.const[i64], 5)
CONVICTION = cython.declare(cython.const[i64], 6)
ZHANGS_METRIC = cython.declare(cython.const[i64], 7)
JACCARD = cython.declare(cython.const[i64], 8)
CERTAINTY = cython.declare(cython.const[i64], 9)
KULCZYNSKI = cython.declare(cython.const[i64], 10)
INTEREST = cython.declare(cython.const[i64], 11)
CHI_SQUARED = cython.declare(cython.const[i64], 12)
KAPPA = cython.declare(cython.const[i64], 13)
COSINE = cython.declare(cython.const[i64], 14)
ODDS_RATIO = cython.declare(cython.const[i64], 15)
FISHER_P = cython.declare(cython.const[i64], 16)

TWO_PI = cython.declare(cython.const[f64], 6.283185307179586)
# From here on, four terms of Stirling's series are good to 13 digits.
STIRLING_FROM = cython.declare(cython.const[i64], 256)
TAIL_PRECISION = cython.declare(cython.const[f64], 1e-13)
# A tail has some eight terms for each standard deviation. Past this variance the normal curve stands in.
NORMAL_FROM = cython.declare(cython.const[f64], 1e10)

# The baskets by which sides of a rule they have.
Contingency = cython.struct(both=f64, antecedent_only=f64, consequent_only=f64, neither=f64)


def _tabulate_factorial_residues() -> memoryview:
    residues = memoryview(bytearray(8 * STIRLING_FROM)).cast("d")
    out: p_f64 = cython.cast(p_f64, address_of(residues))
    out[0] = 1.0
    number: i64
    for number in range(1, STIRLING_FROM):
        out[number] = exp(lgamma(number + 1) - number * log(number) + number)
    return residues  # type: ignore[return-value]


_factorial_residues = _tabulate_factorial_residues()
FACTORIAL_RESIDUES = cython.declare(p_f64, cython.cast(p_f64, address_of(_factorial_residues)))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def factorial_residue(number: f64) -> f64:
    """n! / (n / e)**n, which stays small however large n is."""
    if number < STIRLING_FROM:
        return FACTORIAL_RESIDUES[cython.cast(i64, number)]
    inverse: f64 = 1 / number
    return sqrt(TWO_PI * number) * (
        1 + inverse * (1.0 / 12 + inverse * (1.0 / 288 - inverse * (139.0 / 51840)))
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def cell_deviance(seen: f64, excess: f64, margins: f64) -> f64:
    """seen * log(seen / expected). `excess / margins` is seen / expected - 1, free of cancellation."""
    return seen * log1p(max(excess / margins, -1 + 2.0**-53)) if seen else 0.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def table_probability(table: Contingency) -> f64:
    """The chance of just this table among those with its margins, none of which may be 0."""
    with_antecedent: f64 = table.both + table.antecedent_only
    with_consequent: f64 = table.both + table.consequent_only
    no_antecedent: f64 = table.neither + table.consequent_only
    no_consequent: f64 = table.neither + table.antecedent_only
    excess: f64 = table.both * table.neither - table.antecedent_only * table.consequent_only
    deviance: f64 = (
        cell_deviance(table.both, excess, with_antecedent * with_consequent)
        + cell_deviance(table.antecedent_only, -excess, with_antecedent * no_consequent)
        + cell_deviance(table.consequent_only, -excess, no_antecedent * with_consequent)
        + cell_deviance(table.neither, excess, no_antecedent * no_consequent)
    )
    margins: f64 = factorial_residue(with_antecedent) * factorial_residue(no_antecedent)
    margins *= factorial_residue(with_consequent) * factorial_residue(no_consequent)
    cells: f64 = factorial_residue(table.both) * factorial_residue(table.antecedent_only)
    cells *= factorial_residue(table.consequent_only) * factorial_residue(table.neither)
    return exp(-deviance) * margins / (cells * factorial_residue(with_antecedent + no_antecedent))


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def upper_tail(table: Contingency) -> f64:
    """The chance of this table or one with more in `both`. It must not lie below the mean."""
    term: f64 = table_probability(table)
    total: f64 = term
    step: f64 = 0
    while term > TAIL_PRECISION * total:
        shrinking: f64 = (table.antecedent_only - step) * (table.consequent_only - step)
        step += 1
        term *= shrinking / ((table.both + step) * (table.neither + step))
        total += term
    return total


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def fisher_p(table: Contingency, excess: f64, margins: f64, baskets: f64) -> f64:
    """One-sided: the chance that independent sides meet at least this often."""
    if table.both == 0 or table.neither == 0:
        return 1.0
    variance: f64 = margins / (baskets * baskets * (baskets - 1))
    if variance > NORMAL_FROM:
        return 0.5 * erfc((excess / baskets - 0.5) / sqrt(2 * variance))
    if excess > 0:
        return upper_tail(table)
    # The tables with less in `both`, seen with their columns swapped.
    return 1 - upper_tail(
        Contingency(table.antecedent_only + 1, table.both - 1, table.neither - 1, table.consequent_only + 1)
    )


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def quotient(numerator: f64, denominator: f64, undefined: f64) -> f64:
    return numerator / denominator if denominator else undefined


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def measure_of(
    measure: i64, count: i64, antecedent_count: i64, consequent_count: i64, transactions: i64
) -> f64:
    """Most are one division of two products, so equal values come out equal while those are below 2**53."""
    both: f64 = count
    left: f64 = antecedent_count
    right: f64 = consequent_count
    baskets: f64 = transactions
    not_left: f64 = transactions - antecedent_count
    not_right: f64 = transactions - consequent_count
    left_only: f64 = antecedent_count - count
    right_only: f64 = consequent_count - count
    neither: f64 = transactions - antecedent_count - (consequent_count - count)
    excess: f64 = both * neither - left_only * right_only  # equals both * baskets - left * right
    if measure == SUPPORT:
        return both / baskets
    if measure == CONFIDENCE:
        return both / left
    if measure == LIFT:
        return both * baskets / (left * right)
    if measure == ANTECEDENT_SUPPORT:
        return left / baskets
    if measure == CONSEQUENT_SUPPORT:
        return right / baskets
    if measure == LEVERAGE:
        return excess / (baskets * baskets)
    if measure == CONVICTION:
        return quotient(left * not_right, baskets * left_only, INFINITY)
    if measure == ZHANGS_METRIC:
        return quotient(excess, max(both * not_left, left * right_only), 0)
    if measure == JACCARD:
        return both / (left + right_only)
    if measure == CERTAINTY:
        return quotient(excess, left * not_right, 0)
    if measure == KULCZYNSKI:
        return both * (left + right) / (2 * left * right)
    if measure == INTEREST:
        return excess / (left * baskets)
    if measure == KAPPA:
        return quotient(2 * excess, left * not_right + right * not_left, 0)
    if measure == COSINE:
        return sqrt(both * both / (left * right))
    if measure == ODDS_RATIO:
        return quotient(both * neither, left_only * right_only, INFINITY if neither else 1.0)
    margins: f64 = (left * not_left) * (right * not_right)
    if measure == CHI_SQUARED:
        return baskets * quotient(excess * excess, margins, 0)
    return fisher_p(Contingency(both, left_only, right_only, neither), excess, margins, baskets)


def fill_measure(
    measure: i64,
    counts: object,
    antecedent_counts: object,
    consequent_counts: object,
    transactions: i64,
    column: Any,
) -> None:
    """Fills a column of doubles from three of 64-bit counts."""
    both: p_i64 = cython.cast(p_i64, address_of(counts))
    left: p_i64 = cython.cast(p_i64, address_of(antecedent_counts))
    right: p_i64 = cython.cast(p_i64, address_of(consequent_counts))
    out: p_f64 = cython.cast(p_f64, address_of(column))
    size: i64 = len(column)
    row: i64
    with cython.nogil:
        # Support is all that itemsets have. In a loop of its own, and of 32-bit counts, it is vectorised.
        if measure == SUPPORT and transactions >> 31 == 0:
            for row in range(size):
                out[row] = measure_of(SUPPORT, cython.cast(cython.int, both[row]), 0, 0, transactions)
        else:
            for row in range(size):
                out[row] = measure_of(measure, both[row], left[row], right[row], transactions)
