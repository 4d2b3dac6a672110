"""Tells from a text's first lines what separates its cells."""

import re

from ssp_engine.input_options import BLANKS
from ssp_engine.readers.sample import SAMPLE_ROWS, Sample, usual

_CANDIDATES = "\t;|,"  # those that names seldom contain come first
_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}


def delimiter_of(text: str, origin: str, suffix: str, earlier: str | None) -> str:
    """`earlier` is the delimiter of the file before, which serves if this one shows none."""
    unquoted = re.sub(r'(?<![^\s,;|])"[^"]*+(?:""[^"]*+)*+"', "_", text) if '"' in text else text
    lines = [line for line in unquoted.splitlines() if line.strip()]
    if not any(candidate in text for candidate in _CANDIDATES) and suffix not in _BY_SUFFIX:
        return earlier or BLANKS
    lines = lines[:: len(lines) // (5 * SAMPLE_ROWS) + 1]
    shares = {each: sum(each in line for line in lines) / max(1, len(lines)) for each in _CANDIDATES}
    spaced = sum(" " in line.strip() for line in lines) / max(1, len(lines))
    if spaced and all("".join(line.split()).isdigit() for line in lines):
        return BLANKS
    for each in _CANDIDATES:
        count, share = usual(line.count(each) for line in lines)
        if count and share >= 0.9:
            return each
    best = max(shares.values())
    likeliest = (
        next(each for each in _CANDIDATES if shares[each] >= best / 2) if best else _BY_SUFFIX.get(suffix)
    )
    if earlier and (shares.get(earlier) or not best):
        return earlier
    if likeliest and spaced > 4 * best and (not best or likeliest != _BY_SUFFIX.get(suffix)):
        raise Sample(origin, [[line] for line in text.splitlines()[:SAMPLE_ROWS]]).unclear(
            "its blanks could separate items or be part of their names",
            {
                "blanks between items": "--delimiter space",
                "blanks within names": f"--delimiter {likeliest!r}",
            },
        )
    return likeliest or BLANKS
