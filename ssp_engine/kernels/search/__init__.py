"""The compiled search: one driver, five representations, and the passes of the out-of-core search."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.search.cutting import least_cutting_arena as least_cutting_arena
    from ssp_engine.kernels.search.differential_matrix import DifferentialMatrix as DifferentialMatrix
    from ssp_engine.kernels.search.differential_matrix import matrix_size as matrix_size
    from ssp_engine.kernels.search.driver import Driver as Driver
    from ssp_engine.kernels.search.driver import least_arena as least_arena
    from ssp_engine.kernels.search.driver import least_records as least_records
    from ssp_engine.kernels.search.pairs import PairTile as PairTile
    from ssp_engine.kernels.search.pairs import counters_size as counters_size
    from ssp_engine.kernels.search.pairs import least_tile_arena as least_tile_arena
    from ssp_engine.kernels.search.partition import Partition as Partition
    from ssp_engine.kernels.search.partition import partition_overhead as partition_overhead
    from ssp_engine.kernels.search.partition import words_overhead as words_overhead
    from ssp_engine.kernels.search.partners import Partners as Partners
    from ssp_engine.kernels.search.partners import partners_overhead as partners_overhead
    from ssp_engine.kernels.search.router import Router as Router
    from ssp_engine.kernels.search.router import least_router_output as least_router_output
    from ssp_engine.kernels.search.row_buffer import RowBuffer as RowBuffer
    from ssp_engine.kernels.search.row_buffer import reverse_numbers as reverse_numbers
    from ssp_engine.kernels.search.row_buffer import total_load as total_load
    from ssp_engine.kernels.search.scout import Scout as Scout
    from ssp_engine.kernels.search.scout import scout_size as scout_size
    from ssp_engine.kernels.tree.encoder import encode_link as encode_link

__getattr__ = exports_of("search")
