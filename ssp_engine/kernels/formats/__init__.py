"""The compiled ways out of a batch: lines of text, Arrow's buffers, and Python's tuples."""

from ssp_engine.kernels import exports_of

__getattr__ = exports_of("formats")
