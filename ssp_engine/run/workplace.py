"""A store's folder while a run holds it. Only files that a run made are ever deleted."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssp_engine.cfp_tree.manifest import MANIFEST_NAME, Manifest
from ssp_engine.errors import DamagedStoreError, StoreError
from ssp_engine.run.folders import try_lock, writing_in
from ssp_engine.run.record import Record
from ssp_engine.store_folder import RECORD_NAME, RUN_FILES, State, state_of
from ssp_storage.pages import PageReader


class Workplace:
    """`manifest` is the finished store that is there, and `record` the unfinished run. There may be both."""

    def __init__(self, folder: Path, *, overwrite: bool) -> None:
        self.folder = folder
        self.record = Record.read(folder)
        self.manifest: Manifest | None = None
        try:
            if (folder / MANIFEST_NAME).exists():
                self.manifest = Manifest.read(folder)
                PageReader(folder / self.manifest.page_file, self.manifest.pages).close()
        except DamagedStoreError, StoreError:
            if not overwrite:
                raise

    @property
    def just_committed(self) -> bool:
        """The recorded run wrote its manifest, and was killed before it had tidied up."""
        return bool(self.manifest and self.record and self.manifest.page_file == self.record.page_file)

    def commit(self, manifest: Manifest) -> None:
        """Makes the new store the one that answers, in one step, and then removes the old one."""
        manifest.write(self.folder)
        self.manifest = manifest
        self.clear_work()

    def clear_work(self) -> None:
        """Removes all but the finished store. The record goes last, as it says where the scratch is."""
        for scratch in self.record.scratches(self.folder) if self.record else []:
            shutil.rmtree(scratch, ignore_errors=True)
        names = os.listdir(self.folder)
        for name in filter(RUN_FILES.fullmatch, names):
            if (self.folder / name).is_dir():
                shutil.rmtree(self.folder / name, ignore_errors=True)
            elif not self._may_be_finished(name, names):
                (self.folder / name).unlink()
        (self.folder / RECORD_NAME).unlink(missing_ok=True)
        self.record = None

    def _may_be_finished(self, name: str, names: list[str]) -> bool:
        if self.manifest:
            return name == self.manifest.page_file
        # A manifest that cannot be read here may be restored, or be of a later format.
        return MANIFEST_NAME in names and not (self.record and name == self.record.page_file)


@contextmanager
def claim(folder: Path, *, overwrite: bool) -> Iterator[Workplace]:
    """Makes and locks the folder. A new one that is still empty at the end is removed again."""
    state = state_of(folder)
    if state is State.FOREIGN:
        raise StoreError(
            f"{folder} exists and is not a store, so it is left alone, even with --overwrite. "
            "Give -o another name."
        )
    with writing_in(folder, "-o"):
        folder.mkdir(parents=True, exist_ok=True)
        lock = try_lock(folder)
    if lock is None:
        raise StoreError(f"Another run is mining into {folder}. Wait for it, or give -o another name.")
    try:
        yield Workplace(folder, overwrite=overwrite)
    finally:
        if state is State.MISSING:
            with suppress(OSError):
                folder.rmdir()
        os.close(lock)
