"""The constants of an entry's encoding, which docs/store-format.md lays out in full."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64

# The low two bits of an entry's first number.
LEAF = cython.declare(cython.const[i64], 0)
BRANCH = cython.declare(cython.const[i64], 1)
SLOT = cython.declare(cython.const[i64], 2)
DETAILED = cython.declare(cython.const[i64], 3)
NOT_PLAIN = cython.declare(cython.const[i64], 2)  # the bit that the last two have

# The low two bits of a detailed entry's details.
HAS_CHILD = cython.declare(cython.const[i64], 1)
UNCLOSED = cython.declare(cython.const[i64], 2)

# Smaller subtrees lie dozens to a page, so one false positive among them reads that page anyway.
BITMAP_MIN_SUBTREE_BYTES = cython.declare(cython.const[i64], 256)
# On retail at count 3, 4 bits let 12% of absent items pass, 8 bits 5% and 16 bits 4%.
BITMAP_BITS_PER_ITEM = cython.declare(cython.const[i64], 8)
BITMAP_MIN_BYTES = cython.declare(cython.const[i64], 8)
BITMAP_MAX_BYTES = cython.declare(cython.const[i64], 128)
