"""The same readers and the same search, as tasks on a Dask cluster. docs/cluster.md describes the steps."""

from ssp_engine.cluster.caller import Cluster, mine_on_cluster

__all__ = ["Cluster", "mine_on_cluster"]
