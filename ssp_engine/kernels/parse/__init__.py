"""The compiled readers: text to cells, cells to baskets, and the dictionary and grouping behind them."""

from typing import TYPE_CHECKING

from ssp_engine.kernels import exports_of

if TYPE_CHECKING:
    from ssp_engine.kernels.parse.baskets import BasketWriter as BasketWriter
    from ssp_engine.kernels.parse.cells import Splitter as Splitter
    from ssp_engine.kernels.parse.cells import split_rows as split_rows
    from ssp_engine.kernels.parse.cells import survey as survey
    from ssp_engine.kernels.parse.cells import whole_rows as whole_rows
    from ssp_engine.kernels.parse.columns import join_columns as join_columns
    from ssp_engine.kernels.parse.dictionary import Dictionary as Dictionary
    from ssp_engine.kernels.parse.grouping import Grouper as Grouper
    from ssp_engine.kernels.parse.grouping import PartTooLarge as PartTooLarge
    from ssp_engine.kernels.parse.layouts import Labels as Labels
    from ssp_engine.kernels.parse.layouts import RowCoder as RowCoder
    from ssp_engine.kernels.parse.merging import LineCoder as LineCoder
    from ssp_engine.kernels.parse.merging import list_counts as list_counts
    from ssp_engine.kernels.parse.merging import look_up_names as look_up_names
    from ssp_engine.kernels.parse.names import Fault as Fault
    from ssp_engine.kernels.parse.objects import RowWriter as RowWriter
    from ssp_engine.kernels.parse.outlet import Outlet as Outlet
    from ssp_engine.kernels.parse.ranking import Ranking as Ranking
    from ssp_engine.kernels.parse.ranking import RareNames as RareNames
    from ssp_engine.kernels.parse.records import Scatterer as Scatterer
    from ssp_engine.kernels.parse.vocabulary import Vocabulary as Vocabulary
    from ssp_engine.kernels.workspace import Workspace as Workspace

__getattr__ = exports_of("parse")
