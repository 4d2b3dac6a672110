"""The benchmark's cases, fixed before any tuning: for each data set, minimum counts from easy to hard."""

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
