"""Taking and showing a measurement."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from subprocess import DEVNULL, Popen
from typing import Any, NamedTuple

from service import Recuse

# Makes an empty deployment on "SQLite" or "PostgreSQL".
Fresh = Callable[[str], Recuse]
STORES = ["SQLite", "PostgreSQL"]


def show(what: str, over: float, under: float, unit: str, least: float = 0, most: float = 0) -> None:
    """Prints `over / under`, and whether it meets its target if it has one."""
    ratio = over / under
    target = f"at least {least}" if least else f"at most {most}" if most else ""
    verdict = f"{target}: {'met' if least <= ratio <= (most or ratio) else 'MISSED'}" if target else ""
    print(f"{what:66} {over:9.5g} / {under:<9.5g} {unit:5} = {ratio:6.2f}  {verdict}", flush=True)


def seconds(work: Callable[..., object], *arguments: object, **named: object) -> float:
    start = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - start


def megabytes(process: Popen[Any], field: str = "VmRSS") -> float:
    """The memory in use now, or with `VmHWM` the most so far. One that has just ended has none."""
    kilobytes = re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return sum(map(int, kilobytes)) * 1024 / 1e6


def baseline_of(recuse: Recuse) -> Recuse | None:
    """The same deployment under another build, whose binary is named by the variable BASELINE."""
    if "BASELINE" not in os.environ:
        return None
    return Recuse(Path(os.environ["BASELINE"]).resolve(), recuse.folder, recuse.environment["DATABASE_URL"])


def launch(recuse: Recuse, line: str, *more: object) -> Popen[bytes]:
    command = [str(recuse.binary), *line.split(), *map(str, more)]
    return Popen(command, cwd=recuse.folder, env=recuse.environment, stdout=DEVNULL)


class Cost(NamedTuple):
    cpu_seconds: float
    # At the peak.
    megabytes: float


def cost(recuse: Recuse, line: str, *more: object) -> Cost:
    """Of one command. Its memory is polled, since a child's `ru_maxrss` would start at what this process has."""
    before = os.times()
    peak = 0.0
    with launch(recuse, line, *more) as process:
        while process.poll() is None:
            peak = max(peak, megabytes(process, "VmHWM"))
            time.sleep(0.1)
    if process.returncode:
        raise RuntimeError(f"recuse {line} failed")
    after = os.times()
    return Cost(after.children_user + after.children_system - before.children_user - before.children_system, peak)


def spread(values: Any) -> str:
    return f"{fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def cpu_seconds(process: Popen[Any]) -> float:
    """In user and in system mode, so far."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
