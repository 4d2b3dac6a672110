"""Runs a command and measures it from outside: wall time, CPU time and peak resident memory.

    python scripts/measure.py [--cut-off SECONDS] COMMAND...

The benchmarks and the tests import `measure` from here.
"""

import argparse
import json
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

MIB = 1 << 20
SSP = [sys.executable, "-m", "ssp_engine"]

# A process inherits its parent's peak across exec, so the command is started by a bare interpreter,
# whose 9 MiB or so is then the least that can be measured. It reports through a file.
_LAUNCHER = """
import os, signal, sys, time
report, cut_off, command = int(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]
os.set_inheritable(report, False)
start = time.perf_counter()
child = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE, signal.SIGXFSZ])
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.setitimer(signal.ITIMER_REAL, cut_off)
_, status, usage = os.wait4(child, 0)
signal.setitimer(signal.ITIMER_REAL, 0)
seconds = time.perf_counter() - start
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
os.write(report, str([os.waitstatus_to_exitcode(status), seconds, sum(usage[:2]), peak]).encode())
"""


@dataclass(frozen=True)
class Measurement:
    exit_code: int  # negative for a signal
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    cut_off: bool  # it was killed for running too long
    stdout: str
    stderr: str

    @property
    def peak_mib(self) -> float:
        return self.peak_bytes / MIB

    def checked(self) -> Measurement:
        """Itself, unless the command failed. Being cut off is no failure."""
        if self.exit_code and not self.cut_off:
            raise RuntimeError(f"exit status {self.exit_code}:\n{self.stderr}")
        return self


def measure(command: Sequence[object], cut_off: float | None = None, **settings: Any) -> Measurement:
    """Runs `command`, and kills it after `cut_off` seconds. `settings` go to `subprocess.run`."""
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **settings}
    with tempfile.TemporaryFile() as report:
        launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, report.fileno(), cut_off or 0]
        done = subprocess.run(
            [str(word) for word in (*launcher, *command)],
            pass_fds=[report.fileno()],
            encoding="utf-8",
            errors="replace",
            check=False,
            **settings,
        )
        if done.returncode:
            raise RuntimeError(f"{command[0]} could not be started:\n{done.stderr}")
        report.seek(0)
        exit_code, seconds, cpu_seconds, peak_bytes = json.load(report)
    was_cut = bool(cut_off and seconds >= cut_off and exit_code == -signal.SIGKILL)
    return Measurement(
        exit_code, seconds, cpu_seconds, peak_bytes, was_cut, done.stdout or "", done.stderr or ""
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cut-off", type=float, metavar="SECONDS")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    if not arguments.command:
        parser.error("give a command to run")
    result = measure(arguments.command, arguments.cut_off, stdout=None, stderr=None)
    print(
        f"{result.seconds:.3f} s{' (cut off)' * result.cut_off}, {result.cpu_seconds:.3f} s of CPU, "
        f"peak {result.peak_mib:.1f} MiB, exit status {result.exit_code}",
        file=sys.stderr,
    )
    return result.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
