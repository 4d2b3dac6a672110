"""What a user names as the input: files, globs, folders, standard input, or a Python object."""

import os
import stat
from collections.abc import Generator
from typing import Any
lazy import glob

from ssp_engine.errors import InputError
from ssp_engine.exits import ExitStack
from ssp_engine.input_options import InputOptions
from ssp_engine.memory import MIB
from ssp_engine.readers import remote
from ssp_engine.readers.context import PARQUET, WORKBOOKS, Context
from ssp_engine.readers.files import file_chunks
from ssp_engine.readers.plan import Chunk
from ssp_engine.readers.streams import STDIN, split_name
from ssp_engine.store_folder import SCRATCH_PREFIX, TEMPORARY_PREFIX
from ssp_storage.checksums import crc32
lazy from ssp_engine.readers.objects import object_chunks, threads_for

# One thread's buffers, a dictionary worth having, and the spill file that a larger one needs.
LEAST_MEMORY = 24 * MIB
_LIBRARIES = {".parquet": PARQUET, ".xlsx": WORKBOOKS}


class Input(ExitStack):
    """Closing it gives back what its `CodedInput` holds."""

    def __init__(self, paths: list[str], source: object, stem: str, options: InputOptions) -> None:
        super().__init__()
        self.paths = paths  # empty for a Python object
        self.stem = stem
        self.options = options
        self._source = source
        self._statuses = list(map(status_of, paths))

    @property
    def origin(self) -> str:
        """Its name, at the start of a message."""
        return "standard input" if self.paths == [STDIN] else ", ".join(self.paths[:3]) or "The input"

    @property
    def is_stdin(self) -> bool:
        """Whether some of it comes through a pipe, and so can be read only once."""
        return None in self._statuses

    @property
    def sizes(self) -> list[int]:
        """Of each file, and 0 for a pipe."""
        return [status.size if status else 0 for status in self._statuses]

    @property
    def size(self) -> int | None:
        """The files' bytes, if that is known."""
        return sum(self.sizes) if self.paths and not self.is_stdin else None

    @property
    def object_threads(self) -> int:
        """The most threads that gain from reading a Python object."""
        return threads_for(self._source)

    @property
    def least_memory(self) -> int:
        suffixes = {split_name(path)[1] for path in self.paths}
        libraries = sum(library.cost for suffix, library in _LIBRARIES.items() if suffix in suffixes)
        return LEAST_MEMORY + libraries + remote.READING_COST * any(map(remote.is_url, self.paths))

    def fingerprint(self) -> list[Any] | None:
        """Changes when the input does. None for pipes and Python objects, which must be read to tell."""
        if self.size is None:
            return None
        return [
            [os.fsencode(_real_name(path)), *status, ends_checksum(path)]
            for path, status in zip(self.paths, self._statuses, strict=True)
            if status
        ]

    def chunks(self, context: Context, position: list[Any] | None) -> Generator[Chunk]:
        """The whole input, or what follows the chunk that had this position."""
        if not self.paths:
            yield from object_chunks(self._source, context)
        first, within = position or (0, None)
        sizes = self.sizes
        before, total = sum(sizes[:first]), self.size
        for index in range(first, len(self.paths)):
            for chunk in file_chunks(self.paths[index], context, within if index == first else None):
                done = before + (chunk.fraction or 0) * sizes[index]
                after = None if chunk.position is None else [index, chunk.position]
                yield chunk._replace(position=after, fraction=done / total if total else None)
            before += sizes[index]


def status_of(path: str) -> remote.Status | None:
    """None for a pipe."""
    if remote.is_url(path):
        return remote.status_of(path)
    status = None if path == STDIN else os.stat(path)
    is_file = status is not None and stat.S_ISREG(status.st_mode)
    return remote.Status(status.st_size, status.st_mtime_ns) if status and is_file else None


def _real_name(path: str) -> str:
    return path if remote.is_url(path) else os.path.realpath(path)


def ends_checksum(path: str) -> int:
    """Notices most changes that keep a file's size and its time. An object's version tells all of them."""
    if remote.is_url(path):
        return 0
    try:
        with open(path, "rb", buffering=0) as file:
            start = file.read(65536)
            file.seek(max(len(start), os.fstat(file.fileno()).st_size - 65536))
            return crc32(file.read(65536), crc32(start))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error


def open_input(source: object, options: InputOptions) -> Input:
    """Finds the files, and reads none of them."""
    names = [source] if isinstance(source, str | os.PathLike) else source
    if not (
        isinstance(names, list | tuple) and names and all(isinstance(n, str | os.PathLike) for n in names)
    ):
        return Input([], source, "baskets", options)
    found = [_files_named(os.fsdecode(name), isinstance(source, list | tuple)) for name in names]
    # A file that two names or patterns find is still one file.
    paths = list({_real_name(path): path for files in found for path in files}.values())
    first = os.fsdecode(names[0])
    if not (paths[0].startswith(f"{first.rstrip('/')}/") if remote.is_url(first) else os.path.isdir(first)):
        first = paths[0]
    return Input(paths, None, "stdin" if first == STDIN else split_name(first)[0], options)


def _files_named(name: str, may_be_basket: bool) -> list[str]:
    if remote.is_url(name):
        return remote.files_named(name, _is_data)
    path = name if os.path.exists(name) else os.path.expanduser(name)
    if path == STDIN or os.path.exists(path):
        matches = [path]
    else:
        matches = sorted(glob.glob(path, recursive=True)) if "\0" not in path else []
    if not matches:
        hint = " In Python, a basket is not a string: give each as a list, as in [['milk', 'tea'], ['mint']]."
        is_word = may_be_basket and "." not in name and "/" not in name
        raise InputError(f"There is no file {name[:200]!r}. Check the name.{hint if is_word else ''}")
    files = [file for match in matches for file in (_files_in(match) if _is_folder(match) else [match])]
    if not files:
        raise InputError(f"{name} has no files to read. Check the name.")
    return files


def _is_folder(path: str) -> bool:
    return path != STDIN and os.path.isdir(path)


def _is_data(name: str) -> bool:
    """Not so for what is hidden, marks a job's end, or is a store or a cluster's exchange."""
    is_store = ".ssp" in (name[-4:], os.path.splitext(name)[0][-4:])
    return not (is_store or name.startswith((".", "_", "~$", SCRATCH_PREFIX, TEMPORARY_PREFIX)))


def _files_in(folder: str) -> list[str]:
    """All files of data, at any depth."""
    files: list[str] = []
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not _is_data(entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            files += _files_in(entry.path)
        elif entry.is_file():
            files.append(entry.path)
    return files
