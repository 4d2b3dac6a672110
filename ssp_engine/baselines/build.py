"""A baseline from end to end: coded input in, the same page file as SSP's out."""

from array import array
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ssp_engine.baselines.apriori import apriori
from ssp_engine.baselines.database import Database
from ssp_engine.baselines.eclat import eclat
from ssp_engine.baselines.fpgrowth import fpgrowth
from ssp_engine.baselines.partition import partition
from ssp_engine.baselines.pcy import pcy
from ssp_engine.baselines.sampling import sampling
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.sections import Tree, write_sections
from ssp_engine.coded_input import CodedInput
from ssp_engine.errors import DiskLimitError, MemoryBudgetError, StoppedError
from ssp_engine.kernels import baselines as kernels
from ssp_engine.memory import MIB
from ssp_engine.resources import Resources
from ssp_engine.search import Outcome, SearchOptions
from ssp_engine.search.ledger import CHECKPOINT_NAME
from ssp_storage.pages import PageWriter

ALGORITHMS: dict[str, Callable[[Database], kernels.RowList]] = {
    each.__name__: each for each in (apriori, pcy, fpgrowth, eclat, partition, sampling)
}


def build_tree(coded: CodedInput, options: SearchOptions, resources: Resources, page_file: Path) -> Outcome:
    """Works on one thread, and keeps no checkpoint."""
    resources.memory.take_stock()
    database = Database(coded, resources, options.max_len)
    with closing(database.job), _pointing_to_ssp(options.algorithm, resources):
        resources.control.report("mining", None)
        itemsets = ALGORITHMS[options.algorithm](database)
        itemsets.free_all_else()
        resources.control.report("building the tree", None)
        manifest = write_tree(itemsets, database, page_file)
    return Outcome(manifest, database.partitions, "none")


def write_tree(itemsets: kernels.RowList, database: Database, page_file: Path) -> Manifest:
    """The list has every closed itemset, and perhaps other frequent ones. It is used up."""
    coded, resources = database.coded, database.resources
    # An earlier attempt with SSP may have left one, and its pages are about to be overwritten.
    (resources.scratch / CHECKPOINT_NAME).unlink(missing_ok=True)
    with closing(PageWriter(page_file, resources.disk)) as pages:
        builder = kernels.TreeBuilder(database.job, itemsets, coded.frequent.counts, pages.append)
        record_size, descendants_size, closed = builder.build()
        directory = array("Q", (0, descendants_size + record_size) if record_size else ())
        tree = Tree(directory, record_size, descendants_size, closed)
        manifest = write_sections(pages, tree, coded, database.max_len)
        pages.sync()
    return manifest


@contextmanager
def _pointing_to_ssp(algorithm: str, resources: Resources) -> Iterator[None]:
    remedy = "Leave out --algorithm to mine with SSP, which goes out of core"
    try:
        yield
    except MemoryBudgetError as error:
        raise MemoryBudgetError(
            f"--algorithm {algorithm} does not fit in a memory budget of "
            f"{resources.memory.budget / MIB:,.0f} MiB. {remedy}, or raise --memory or the threshold.",
            error.needed,
        ) from error
    except OverflowError as error:
        raise MemoryBudgetError(
            f"--algorithm {algorithm} needs a structure of more than 16 GiB here, which is its limit. "
            f"{remedy}, or raise the threshold."
        ) from error
    except StoppedError, DiskLimitError:
        resources.control.note(
            f"--algorithm {algorithm} keeps only what it has read, and will mine from the start. "
            "SSP, the default, also resumes its search."
        )
        raise
