"""One run on a cluster, as its caller sees it: from an address to a whole page file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ssp_engine
from ssp_engine.cluster.bench import Terms
from ssp_engine.cluster.connection import connected
from ssp_engine.cluster.exchange import ClusterError
from ssp_engine.cluster.mining import mine_root
from ssp_engine.cluster.reading import ClusterReading
from ssp_engine.cluster.routing import Routed, route_root
from ssp_engine.cluster.team import Team
from ssp_engine.coded_input import CodedInput
from ssp_engine.errors import DamagedStoreError, InputError, StoppedError, UsageError
from ssp_engine.memory import MIB
from ssp_engine.readers import Input, remote
from ssp_engine.readers.reading import MinCountFor
from ssp_engine.resources import Resources
from ssp_engine.search import Outcome, SearchOptions, build_tree
from ssp_engine.search.context import Context
from ssp_engine.search.level import Level

LEAST_BUDGET = 112 * MIB  # an idle worker with the libraries loaded takes about 75


class Cluster(NamedTuple):
    scheduler: Any  # an address, or a Dask client
    exchange: str | None  # by default, the run's scratch
    threads: int | None  # the most for one task


def mine_on_cluster(
    cluster: Cluster,
    source: Input,
    min_count_for: MinCountFor,
    options: SearchOptions,
    resources: Resources,
    page_file: Path,
) -> Outcome:
    """Does the work of `read_input` and `build_tree`. The manifest's `run` has the figures of each step."""
    _refuse_unfit(cluster, source, resources)
    memory, exchange = resources.memory, _exchange_url(cluster.exchange, resources.scratch)
    terms = Terms(
        ssp_engine.__version__,
        exchange,
        memory.asked,
        memory.whole_process,
        cluster.threads,
        source.options,
        options,
    )
    with _team(cluster.scheduler, terms, resources) as team:
        reading = ClusterReading(team, source, min_count_for)
        coded = reading.result()
        outcome = build_tree(coded, options, resources, page_file, partial(_search, team, reading, coded))
    figures = {"cluster": {"workers": team.size, "steps": team.steps}}
    return outcome._replace(manifest=outcome.manifest.replaced(run=figures))


def _refuse_unfit(cluster: Cluster, source: Input, resources: Resources) -> None:
    if source.size is None:
        raise UsageError(
            "A cluster's workers read the input themselves, so it must be files, and not a pipe or a "
            "Python object. Save it where they all can see it, or mine on this machine."
        )
    if resources.disk.limit is not None and not cluster.exchange:
        raise UsageError("--max-disk cannot hold what workers write in the scratch. Give --exchange too.")
    if resources.memory.whole_process and (resources.memory.asked or LEAST_BUDGET) < LEAST_BUDGET:
        raise UsageError(
            "--memory caps each worker's whole process too, and Dask needs part of that. "
            f"Give --memory {LEAST_BUDGET // MIB}MiB or more."
        )


def _exchange_url(home: str | None, scratch: Path) -> str:
    """A folder that is this run's alone, since it is removed whole."""
    if home is None:
        return os.path.abspath(scratch / "exchange")
    home = home if remote.is_url(home) else os.path.abspath(os.path.expanduser(home))
    return f"{home.rstrip('/')}/{scratch.name}-exchange"


@contextmanager
def _team(scheduler: Any, terms: Terms, resources: Resources) -> Iterator[Team]:
    """The exchange outlives the block only if the run can be resumed."""
    team = None
    try:
        with connected(scheduler, resources) as client:
            team = Team(client, terms, resources)
            yield team
    except ClusterError as error:
        if team and team.steps:
            raise StoppedError(str(error)) from error
        _clear(team)
        raise UsageError(str(error)) from error
    except InputError, UsageError, DamagedStoreError:
        _clear(team)
        raise
    _clear(team)


def _clear(team: Team | None) -> None:
    if team:
        try:
            team.bench.exchange.remove()
        except ClusterError:
            team.bench.resources.control.note(f"{team.bench.exchange.url} is not needed any more. Remove it.")


def _search(team: Team, reading: ClusterReading, coded: CodedInput, context: Context, root: Level) -> str:
    node = root.node
    if not context.ledger.unfinished_keys(node, range(node.width)):
        return "none"
    catalogue = team.once("catalogue", lambda: reading.publish(coded, node))
    if context.levels_left(node) == 1:
        mine_root(team, catalogue, Routed([], [0, node.width], False), node, context.ledger)
        return "none"
    routed = route_root(team, catalogue, reading.rows(catalogue), root)
    mine_root(team, catalogue, routed, node, context.ledger)
    return "deliver" if routed.delivered else "copy"
