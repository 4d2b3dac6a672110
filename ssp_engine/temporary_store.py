"""A store that was given no name. It lasts until it is closed."""

from collections.abc import Callable
from pathlib import Path

from ssp_engine.cfp_tree.manifest import MANIFEST_NAME
from ssp_engine.memory import MemoryManager
from ssp_engine.run.mining import Finished, Run
from ssp_engine.run.temporary import TemporaryFolder
from ssp_engine.store import Store


class TemporaryStore(Store):
    """Its manifest is written only for somebody who asks where it is, and so may open it again."""

    @property
    def name(self) -> None:
        return None

    @property
    def path(self) -> Path:
        if not (self.closed or (self._folder / MANIFEST_NAME).exists()):
            self._manifest.write(self._folder, durable=False)
        return self._folder


def temporary_store(
    run: Run, new_memory: Callable[[], MemoryManager], on_finish: Callable[[Finished], None]
) -> Store:
    """Mines one and opens it. `new_memory` makes the manager for its queries."""
    temporary = TemporaryFolder(run.request.run.scratch)
    try:
        finished = run.mine_temporary(temporary.folder)
        on_finish(finished)
        return TemporaryStore(finished.folder, new_memory(), temporary.close, finished.manifest)
    except BaseException:
        temporary.close()
        raise
