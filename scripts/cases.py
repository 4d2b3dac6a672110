"""The benchmark's cases, fixed before any tuning: for each data set, minimum counts from easy to hard."""

from typing import NamedTuple

CLOSED = {
    "chess": (1500, 900, 500),
    "connect": (20000, 6000, 2500),
    "mushroom": (1000, 100, 1),
    "retail": (10, 3, 1),
    "T10I4D100K": (100, 5, 1),
    "BMS-WebView-1": (36, 10, 1),
    "OnlineRetail": (100, 45, 33),
    "census": (25000, 16000, 12000),
    "till": (2000, 50, 15),
    "clicks": (50, 8, 5),
    "genes": (10, 7, 5),
    "T10I4D5m": (25000, 1000, 100),
    "T20I15D3mN1k": (90000, 30000, 10000),
    "T30I20D2mN5kP5k": (30000, 10000, 4000),
    "T40I10D2m": (40000, 10000, 4000),
    "T20I10D1m": (5000, 500, 200),
    "retail2m": (10000, 500, 100),
}
# The other kinds of work have one count for each data set: the middle one above, unless it is given here.
OTHERS = {
    "maximal": {
        "chess": 600,
        "connect": 3000,
        "mushroom": 5,
        "OnlineRetail": 40,
        "census": 12000,
        "till": 30,
    },
    "all": {
        "connect": 35000,
        "T10I4D100K": 2,
        "BMS-WebView-1": 33,
        "OnlineRetail": 38,
        "census": 14000,
        "till": 30,
        "genes": 6,
        "T20I10D1m": 1000,
    },
    "rules": {
        "chess": 1500,
        "connect": 52000,
        "mushroom": 500,
        "retail": 4,
        "T10I4D100K": 3,
        "BMS-WebView-1": 34,
        "census": 18000,
        "T20I10D1m": 1000,
    },
}
# At their middle counts these have so few itemsets that the work is the same for every kind.
CLOSED_ONLY = {"T20I15D3mN1k", "T30I20D2mN5kP5k", "T40I10D2m"}
WORKS = ["closed", *OTHERS]


class Case(NamedTuple):
    work: str
    data: str
    count: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


def cases_named(name: str) -> list[Case]:
    """WORK, WORK:DATA or WORK:DATA:COUNT, as in `closed`, `maximal:chess` or `all:till-2:40`."""
    work, data, count = [*name.split(":"), "", ""][:3]
    if work not in WORKS or (data and not count and data not in CLOSED):
        raise ValueError(name)
    if count:
        return [Case(work, data, int(count))]
    return [
        Case(work, each, count)
        for each in ([data] if data else CLOSED)
        if data or work == "closed" or each not in CLOSED_ONLY
        for count in (CLOSED[each] if work == "closed" else [OTHERS[work].get(each, CLOSED[each][1])])
    ]
