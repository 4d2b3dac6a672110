"""The record of an unfinished run: whose work lies in the store's folder, and where its scratch is."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ssp_engine.errors import DamagedStoreError
from ssp_engine.run.folders import writing_in
from ssp_engine.store_folder import RECORD_NAME, SCRATCH_PREFIX
from ssp_engine.structs import Struct, field
from ssp_storage.sealed import read_document, write_document

IN_STORE = b"."


class Record(Struct):
    identity: dict[str, Any]
    run_id: str = field(default_factory=lambda: os.urandom(8).hex())
    # Every folder that may hold this run's scratch, the current one last. Each is listed before it is
    # written in, so that no kill leaves a scratch that nothing knows of.
    scratch_homes: list[bytes] = field(default_factory=list)
    # The figures of all attempts so far.
    resumes: int = 0
    seconds: float = 0.0
    peak_memory_bytes: int = 0
    spilled_bytes: int = 0
    timeline: Sequence[Sequence[Any]] = ()  # the samples of run/timeline.py

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """None if there is none that can be trusted, and so no work to go on from."""
        try:
            record = cls(**read_document(folder / RECORD_NAME))
        except FileNotFoundError, DamagedStoreError, TypeError:
            return None
        # The id becomes part of paths that get deleted.
        return record if record.run_id.isalnum() else None

    def write(self, folder: Path, *, durable: bool = False) -> None:
        write_document(folder / RECORD_NAME, vars(self), durable=durable)

    @property
    def page_file(self) -> str:
        return f"tree-{self.run_id}"

    def scratches(self, folder: Path) -> list[Path]:
        return [folder / os.fsdecode(home) / f"{SCRATCH_PREFIX}{self.run_id}" for home in self.scratch_homes]

    def settle_scratch(self, folder: Path, wanted: Path | None) -> Path:
        """Writes the record and makes the scratch. It stays where it is, unless another home is wanted."""
        home = (self.scratch_homes or [IN_STORE])[-1]
        if wanted:
            home = IN_STORE if wanted.resolve() == folder.resolve() else os.fsencode(wanted.resolve())
        others = [each for each in self.scratch_homes if each != home]
        if others and self.scratch_homes[-1] != home:
            self._list_homes(folder, [home, *others])
            target, *_, source = self.scratches(folder)
            shutil.rmtree(target, ignore_errors=True)
            if source.exists():
                with writing_in(wanted or folder, "--scratch"):
                    shutil.copytree(source, target)
        self._list_homes(folder, [*others, home])
        *former, scratch = self.scratches(folder)
        for each in former:
            shutil.rmtree(each, ignore_errors=True)
        with writing_in(scratch.parent, "--scratch"):
            scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
        return scratch

    def _list_homes(self, folder: Path, homes: list[bytes]) -> None:
        self.scratch_homes = homes
        with writing_in(folder, "-o"):
            self.write(folder)
