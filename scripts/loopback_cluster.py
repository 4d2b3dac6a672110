"""A real Dask scheduler and worker processes, all on 127.0.0.1. The benchmark and the tests use it."""

import json
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

HOST = "127.0.0.1"
DASK = [sys.executable, "-m", "dask"]
# Without a dashboard there is still an HTTP server, which by default listens on every interface.
LOOPBACK = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
START_SECONDS = 120


class LoopbackCluster(ExitStack):
    """Its processes keep their logs and their scratch in `folder`, and end with the block."""

    def __init__(self, folder: Path, env: dict[str, str] | None = None) -> None:
        super().__init__()
        self.workers: list[subprocess.Popen] = []
        self._folder, self._env = folder, env
        self._started = 0

    def __enter__(self) -> LoopbackCluster:
        self._folder.mkdir(parents=True, exist_ok=True)
        note = self._folder / "scheduler.json"
        try:
            self.scheduler, log = self._start("scheduler", "--port", 0, "--scheduler-file", note)
            _wait_for("Scheduler at", log, self.scheduler)
            while not (note.exists() and note.read_text().endswith("}")):
                time.sleep(0.02)
        except BaseException:
            self.close()
            raise
        self.address = json.loads(note.read_text())["address"]
        return self

    def add_workers(self, count: int, threads: int = 1, *flags: object) -> list[subprocess.Popen]:
        """Returns once the scheduler knows them. With no nanny, each is one process, and stays dead."""
        settings = ["--nthreads", threads, "--no-nanny", "--local-directory", self._folder, *flags]
        started = [self._start("worker", self.address, *settings) for _ in range(count)]
        for process, log in started:
            _wait_for("Registered to", log, process)
        self.workers += [process for process, _ in started]
        return self.workers[-count:]

    def _start(self, *words: object) -> tuple[subprocess.Popen, Path]:
        self._started += 1
        log = self._folder / f"{words[0]}-{self._started}.log"
        with log.open("w") as file:
            command = [*DASK, *map(str, words), *LOOPBACK]
            process = subprocess.Popen(command, stdout=file, stderr=file, env=self._env, cwd=self._folder)
        self.callback(process.wait)
        self.callback(process.kill)
        return process, log


def _wait_for(words: str, log: Path, process: subprocess.Popen) -> None:
    deadline = time.monotonic() + START_SECONDS
    while words not in log.read_text():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"Dask did not start:\n{log.read_text()}")
        time.sleep(0.02)


def peak_bytes(process: subprocess.Popen) -> int:
    """The most that a running process has had resident."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
