"""The constants of an entry's encoding, which docs/store-format.md lays out in full."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64

# The low two bits of an entry's first number.
LEAF = cython.declare(cython.const[i64], 0)
BRANCH = cython.declare(cython.const[i64], 1)
SLOT = cython.declare(cython.const[i64], 2)
DETAILED = cython.declare(cython.const[i64], 3)

# The low two bits of a detailed entry's details.
HAS_CHILD = cython.declare(cython.const[i64], 1)
UNCLOSED = cython.declare(cython.const[i64], 2)

# A smaller subtree nearly always shares a page with its parent's node, so a bitmap would save no read.
BITMAP_MIN_SUBTREE_BYTES = cython.declare(cython.const[i64], 256)
BITMAP_BITS_PER_ITEM = cython.declare(cython.const[i64], 8)
BITMAP_MIN_BYTES = cython.declare(cython.const[i64], 8)
BITMAP_MAX_BYTES = cython.declare(cython.const[i64], 128)
