"""A run's memory over time, in a bounded number of samples however long it runs or often it resumes."""

import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ssp_engine.memory import MemoryManager
from ssp_engine.run.record import Record

MOST_SAMPLES = 240  # about one for every four pixels of a chart, in 7 KB
SHORTEST_GAP = 0.02  # seconds between the samples of one phase. Each costs about 0.1 ms


class Sample(NamedTuple):
    seconds: float  # of running, over all attempts
    used: int  # the most bytes that were seen in use since the sample before
    budget: int
    attempt: int  # from 0
    phase: str


class Timeline:
    """Any thread may take a sample. `peak` measures, and gives the most that this attempt has used."""

    def __init__(self, memory: MemoryManager, started: float, peak: Callable[[], int]) -> None:
        self._samples: list[Sample] = []
        self._attempt = 0
        self._memory = memory
        self._started = self._origin = started
        self._peak = peak
        self._last_peak = 0
        self._phase = "reading"
        self._next_due = 0.0
        self._lock = threading.Lock()

    def go_on_from(self, record: Record) -> None:
        """Puts this attempt after those that the record tells of."""
        if record.resumes:
            self._samples = [Sample(*each) for each in record.timeline]
            self._attempt = record.resumes
            self._origin = self._started - record.seconds
            self._last_peak = 0

    def note_phase(self, phase: str) -> None:
        """For each report of progress, which is what gives a shape to a run too short for the watcher."""
        if phase != self._phase or time.monotonic() >= self._next_due:
            self.sample()
            self._phase = phase

    def sample(self) -> None:
        with self._lock:
            peak = self._peak()
            now, used = time.monotonic() - self._origin, self._memory.measured
            if peak > self._last_peak:  # a new high between two samples is not missed
                used = self._last_peak = peak
            self._samples.append(Sample(round(now, 4), used, self._memory.budget, self._attempt, self._phase))
            if len(self._samples) > MOST_SAMPLES:
                self._samples = thinned(self._samples, MOST_SAMPLES // 2)
            self._next_due = time.monotonic() + max(SHORTEST_GAP, now / MOST_SAMPLES)

    def samples(self) -> list[Sample]:
        """All so far, the last of them taken now."""
        self.sample()
        return list(self._samples)


def thinned(samples: list[Sample], spans: int) -> list[Sample]:
    """The highest sample in each of so many equal spans of time, so that no peak is lost."""
    whole = samples[-1].seconds or 1.0
    highest: dict[int, Sample] = {}
    for sample in samples[:-1]:
        span = int(sample.seconds / whole * spans)
        if span not in highest or sample.used > highest[span].used:
            highest[span] = sample
    return [*highest.values(), samples[-1]]
