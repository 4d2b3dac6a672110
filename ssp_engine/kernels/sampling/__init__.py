"""The compiled half of planning: it draws samples of packed rows."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.sampling.rows import RowSampler as RowSampler

__getattr__ = exports_of("sampling")
