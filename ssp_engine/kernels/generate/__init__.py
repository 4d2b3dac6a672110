"""The compiled half of the Quest generator: it draws baskets from patterns, and writes them as text."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.generate.baskets import BasketWriter as BasketWriter

__getattr__ = exports_of("generate")
