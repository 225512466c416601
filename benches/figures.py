"""Taking and showing a measurement."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import Popen
from typing import Any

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


def cpu_seconds(process: Popen[Any]) -> float:
    """In user and in system mode, so far."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
