"""How far a family of itemsets is folded into one row, on which the query and the formats must agree."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64

# The most optional items of a row. Its 256 lines then fit the processor's first cache.
MOST_OPTIONAL = cython.declare(cython.const[i64], 8)
