"""What decides a run's result: its input and its settings. Equal identities mean equal results."""

from fractions import Fraction
from typing import Any

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.options import flag_of
from ssp_engine.run.options import Request, Threshold

Identity = dict[str, Any]


def identity_of(fingerprint: list[Any] | None, request: Request) -> Identity:
    """Made of values that compare equal once they are read back from a file."""
    threshold = request.threshold
    return {
        "input": fingerprint,
        "threshold": _as_typed(threshold),
        **({"top": [threshold.top, threshold.min_len or 1]} if threshold.top else {}),
        "settings": {
            name: ascii(value) for name, value in request.settings().items() if value not in (None, ())
        },
    }


def difference(earlier: Identity, now: Identity) -> str | None:
    """How an earlier run differs, in words that follow "mined" or "begun". None if it does not."""
    if earlier.get("input") != now["input"]:
        return "from other input, or from input that has changed since"
    if earlier.get("threshold") != now["threshold"]:
        return f"with {earlier.get('threshold')}"
    before, after = earlier["settings"], now["settings"]
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if changed == ["maximal"]:
        return f"{'with' if before.get('maximal') else 'without'} --maximal"
    return f"with another {' and '.join(map(flag_of, changed))}" if changed else None


def difference_from_finished(manifest: Manifest, now: Identity, request: Request) -> str | None:
    """Once the baskets are counted, a share and a count can be the same threshold."""
    if now["input"] is None:
        return "already, and input that is not a file cannot be compared with what it was mined from"
    if request.threshold.top:
        return difference(manifest.identity, now)
    mined = f"--min-count {manifest.min_count}"
    asked = f"--min-count {request.threshold.count_among(manifest.transactions)}"
    return difference({**manifest.identity, "threshold": mined}, {**now, "threshold": asked})


def _as_typed(threshold: Threshold) -> str:
    if threshold.top:
        return f"--top {threshold.top}" + f" --min-len {threshold.min_len}" * ((threshold.min_len or 1) > 1)
    if threshold.min_count:
        return f"--min-count {threshold.min_count}"
    return f"--min-support {_share(threshold.min_support)}"


def _share(support: Fraction | None) -> str:
    """Exact, and where it can be as a user would type it."""
    decimal = f"{float(support or 0) * 100:g}"
    return f"{decimal}%" if Fraction(decimal) / 100 == support else str(support)
