"""The compiled search: one driver, five representations, and the passes of the out-of-core search."""

from ssp_engine.kernels import exports_of

__getattr__ = exports_of("search")
