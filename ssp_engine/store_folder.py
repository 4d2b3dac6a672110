"""What a folder is: a finished store, an unfinished one, or none of ours."""

import os
import re
from enum import Enum, auto
from pathlib import Path

from ssp_engine.cfp_tree.manifest import MANIFEST_NAME, Manifest
from ssp_engine.errors import DamagedStoreError, StoreError
from ssp_storage.sealed import MAGIC

RECORD_NAME = "unfinished"  # what a run needs to be resumed; see run/record.py
SCRATCH_PREFIX, TEMPORARY_PREFIX = "ssp-scratch-", "ssp-temporary-"  # of the folders that runs make
# All else that a run makes in a store: its page file, its scratch, and drafts of the two documents.
RUN_FILES = re.compile(
    rf"tree-[0-9a-f]{{16}}|{SCRATCH_PREFIX}[0-9a-f]{{16}}"
    rf"|\.({MANIFEST_NAME}|{RECORD_NAME})\.[0-9a-f]{{8}}\.part"
)


class State(Enum):
    MISSING = auto()
    EMPTY = auto()
    FOREIGN = auto()  # a file, or a folder that no run has written in
    UNFINISHED = auto()
    FINISHED = auto()  # it has a manifest, which may be damaged. Its replacement may be under way


def state_of(folder: Path) -> State:
    try:
        names = os.listdir(folder)
    except FileNotFoundError:
        return State.MISSING
    except NotADirectoryError:
        return State.FOREIGN
    except OSError as error:
        raise StoreError(f"{folder} cannot be read: {error.strerror}.") from error
    if not names:
        return State.EMPTY
    documents = {MANIFEST_NAME, RECORD_NAME}.intersection(names)
    if not any(map(RUN_FILES.fullmatch, names)) and not any(_is_sealed(folder / name) for name in documents):
        return State.FOREIGN
    return State.FINISHED if MANIFEST_NAME in names else State.UNFINISHED


def finished_manifest(folder: Path) -> Manifest:
    """The manifest of a finished store. For anything else, an error that says what it is instead."""
    state = state_of(folder)
    if state is State.FINISHED:
        return Manifest.read(folder)
    if state is State.UNFINISHED and not (folder / RECORD_NAME).exists():
        raise DamagedStoreError(folder, "its manifest is missing")
    raise StoreError(NO_ANSWERS[state].format(folder))


NO_ANSWERS = {
    State.MISSING: "There is no store at {}. Check the name, or make one with `ssp mine`.",
    State.EMPTY: "{} is an empty folder, not a store. Make one with `ssp mine`.",
    State.FOREIGN: "{} is not a store. A store is the folder that `ssp mine` makes from your baskets.",
    State.UNFINISHED: (
        "{} is unfinished, so it cannot answer yet. If its run has stopped, "
        "give the same `ssp mine` command again to finish it."
    ),
}


def _is_sealed(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError:
        return False
