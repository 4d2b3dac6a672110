"""The benchmark's cases: for each kind of work and data set, three minimum counts from easy to hard."""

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
# At their middle counts the three sets that these leave out have so few itemsets that every work is the same.
MAXIMAL = {
    "chess": (1500, 600, 450),
    "connect": (20000, 6000, 3000),
    "mushroom": (1000, 100, 5),
    "retail": (10, 3, 2),
    "T10I4D100K": (100, 5, 2),
    "BMS-WebView-1": (36, 10, 3),
    "OnlineRetail": (100, 45, 40),
    "census": (25000, 16000, 12000),
    "till": (2000, 100, 30),
    "clicks": (50, 8, 6),
    "genes": (10, 8, 7),
    "T10I4D5m": (25000, 10000, 1000),
    "T20I10D1m": (10000, 5000, 500),
    "retail2m": (10000, 2000, 500),
}
# Listings end where their files reach a few gigabytes, which is well short of a minute.
ALL = {
    "chess": (1600, 1200, 900),
    "connect": (48000, 40000, 35000),
    "mushroom": (1000, 100, 50),
    "retail": (10, 4, 3),
    "T10I4D100K": (100, 3, 2),
    "BMS-WebView-1": (40, 34, 33),
    "OnlineRetail": (100, 45, 38),
    "census": (25000, 14000, 12500),
    "till": (2000, 30, 15),
    "clicks": (50, 8, 7),
    "genes": (10, 7, 6),
    "T10I4D5m": (25000, 10000, 1000),
    "T20I10D1m": (10000, 5000, 1000),
    "retail2m": (10000, 2000, 500),
}
RULES = {
    "chess": (2600, 2200, 1500),
    "connect": (62000, 58000, 52000),
    "mushroom": (3000, 1500, 500),
    "retail": (100, 10, 4),
    "T10I4D100K": (100, 10, 3),
    "BMS-WebView-1": (50, 36, 34),
    "OnlineRetail": (100, 60, 45),
    "census": (28000, 21000, 18000),
    "till": (2000, 50, 30),
    "clicks": (50, 15, 8),
    "genes": (10, 8, 7),
    "T10I4D5m": (25000, 10000, 1000),
    "T20I10D1m": (10000, 5000, 1000),
    "retail2m": (10000, 2000, 500),
}
# Further cases of those three kinds of work, which take the best peer nearer to a minute.
LONG = [
    "maximal:chess:300",
    "maximal:OnlineRetail:34",
    "maximal:T40I10D2m:4000",
    "all:T20I15D3mN1k:10000",
    "all:T40I10D2m:4000",
    "rules:T20I15D3mN1k:10000",
    "rules:T40I10D2m:4000",
]
COUNTS = {"closed": CLOSED, "maximal": MAXIMAL, "all": ALL, "rules": RULES}
WORKS = list(COUNTS)
# For checking afterwards, and never for tuning: other seeds of the data that has any, and other counts.
UNSEEN = [
    "closed:chess:700",
    "closed:connect:4000",
    "closed:retail:2",
    "closed:BMS-WebView-1:2",
    "closed:OnlineRetail:39",
    "closed:census-2:14000",
    "closed:till-2:25",
    "closed:clicks-2:6",
    "closed:genes-2:6",
    "closed:T10I4D5m-2:3000",
    "closed:T20I15D3mN1k-2:60000",
    "closed:T30I20D2mN5kP5k-2:20000",
    "closed:T40I10D2m-2:20000",
    "closed:T20I10D1m-2:800",
    "closed:retail2m-2:250",
    "maximal:chess:700",
    "maximal:till-2:25",
    "maximal:genes-2:7",
    "maximal:T20I10D1m-2:800",
    "all:connect:37000",
    "all:till-2:20",
    "all:genes-2:6",
    "all:T20I10D1m-2:1200",
    "rules:chess:1600",
    "rules:till-2:35",
    "rules:clicks-2:9",
    "rules:T20I10D1m-2:1500",
]
GROUPS = {"long": LONG, "unseen": UNSEEN}


class Case(NamedTuple):
    work: str
    data: str
    count: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


def cases_named(name: str) -> list[Case]:
    """WORK, WORK:DATA or WORK:DATA:COUNT, as in `closed`, `maximal:chess` or `all:till-2:40`; or a group."""
    if name in GROUPS:
        return [case for each in GROUPS[name] for case in cases_named(each)]
    work, data, count = [*name.split(":"), "", ""][:3]
    if work not in WORKS or (data and not count and data not in COUNTS[work]):
        raise ValueError(name)
    if count:
        return [Case(work, data, int(count))]
    return [
        Case(work, each, count)
        for each, counts in COUNTS[work].items()
        if data in ("", each)
        for count in counts
    ]
