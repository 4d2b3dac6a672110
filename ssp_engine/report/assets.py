"""What the page carries so that it needs no network: plotly.js, its own scripts and its style."""

import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from ssp_engine.errors import UsageError

# Joined into one script, in this order.
SCRIPTS = ("text.js", "charts.js", "table.js", "layout.js", "graph.js", "rules.js", "itemsets.js", "main.js")
COMPRESSION_LEVEL = 4  # within 5% of the best size, in a third of the time
PIECE_BYTES = 1 << 18


class Script(NamedTuple):
    text: str
    digest: str  # by which the page's security policy lets it run, and no other


def packed(pieces: Iterable[bytes]) -> str:
    """Deflated and in Base64, which main.js undoes."""
    compressor = zlib.compressobj(COMPRESSION_LEVEL)
    return b64encode(b"".join([*map(compressor.compress, pieces), compressor.flush()])).decode()


def packed_plotly() -> Script:
    """Read from the installed package a piece at a time. Importing it would only cost time and memory."""
    package = find_spec("plotly")
    if package is None or package.origin is None:
        raise UsageError("plotly is needed for a report, and is not installed. Run: pip install plotly")
    digest = sha256()

    def pieces(path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            while piece := file.read(PIECE_BYTES):
                digest.update(piece)
                yield piece

    text = packed(pieces(Path(package.origin).parent / "package_data" / "plotly.min.js"))
    return Script(text, b64encode(digest.digest()).decode())


def own_script() -> Script:
    text = "\n".join(['"use strict";', *map(static_text, SCRIPTS)])
    return Script(text, b64encode(sha256(text.encode()).digest()).decode())


def static_text(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")
