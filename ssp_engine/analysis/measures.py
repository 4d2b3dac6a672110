"""The measures of a rule, by name. docs/queries.md defines them."""

from typing import Any

# In the order of the output's columns, which is also the order of the kernel's codes.
MEASURES = (
    "support",
    "confidence",
    "lift",
    "antecedent_support",
    "consequent_support",
    "leverage",
    "conviction",
    "zhangs_metric",
    "jaccard",
    "certainty",
    "kulczynski",
    "interest",
    "chi_squared",
    "kappa",
    "cosine",
    "odds_ratio",
    "fisher_p",
)
_OTHER_NAMES = {"count": "support", "zhang": "zhangs_metric", "chi2": "chi_squared", "fisher": "fisher_p"}


def parse_measure(value: Any) -> str:
    name = str(value).strip().lower().replace("-", "_").replace(" ", "_")
    name = _OTHER_NAMES.get(name, name)
    if name not in MEASURES:
        raise ValueError(f"{value!r} is not one of {', '.join(MEASURES)}")
    return name
