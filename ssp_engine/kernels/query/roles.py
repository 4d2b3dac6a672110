"""The bits of an item's role in a query."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64

BANNED = cython.declare(cython.const[i64], 1)
REQUIRED = cython.declare(cython.const[i64], 2)
CHOICE = cython.declare(cython.const[i64], 4)  # an itemset needs at least one item with this role

# These last for one step.
IN_CONSEQUENT = cython.declare(cython.const[i64], 8)  # of the rule that is being split off
IMPLIED = cython.declare(cython.const[i64], 16)  # it is in all the baskets of the slot that is being unfolded
