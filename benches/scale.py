"""From 100,000 to 1,000,000 users with ten interactions each, among 100,000 items."""

from __future__ import annotations

import os
import subprocess
import time
from pathlib import Path

import generated
from figures import STORES, Fresh, megabytes, seconds, show
from service import Recuse

SIZES, ITEMS, HISTORY = (100_000, 1_000_000), 100_000, 10


def importing(recuse: Recuse, data: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start, command = time.perf_counter(), [str(recuse.binary), "import", str(data)]
    with subprocess.Popen(command, cwd=recuse.folder, env=recuse.environment, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError("the import failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def serve(recuse: Recuse, data: Path) -> dict[tuple[str, str], float]:
    recuse.run(generated.IMPORT_MODEL.replace("model.npz", str(data / "model.npz")))
    with recuse.serving() as server:
        found = {("unlearning", "s"): seconds(server.unlearn, **generated.GENDER)}
        found["peak memory while unlearning", "MB"] = megabytes(server, "VmHWM")
    start = time.perf_counter()
    with recuse.serving("serve --no-jobs") as server:
        server.items(1)
        found["start-up", "s"] = time.perf_counter() - start
        for user in range(1000):
            server.items(user)
        return found | {("serving memory", "MB"): megabytes(server)}


def run(fresh: Fresh) -> None:
    folders = [fresh("SQLite").folder for _ in SIZES]
    for folder, users in zip(folders, SIZES, strict=True):
        generated.write(folder, users, ITEMS, HISTORY)
    for store in STORES:
        deployments = [fresh(store) for _ in SIZES]
        (short, _), (long, peak) = map(importing, deployments, folders)
        show(f"{store}: importing ten million / one million interactions", long, short, "s", most=12)
        show(f"{store}: peak memory of that import / 2 GB", peak, 2000, "MB", most=1)

    small, large = map(serve, deployments, folders)
    for what, unit in small:
        show(f"{store}: {what}, 1,000,000 / 100,000 users", large[what, unit], small[what, unit], unit, most=12)
    with fresh(store).serving("serve --no-jobs") as server:
        above_idle = large["serving memory", "MB"] - megabytes(server)
    payload = 4 * ((SIZES[1] + ITEMS) * generated.DIM + SIZES[1] * HISTORY) / 1e6
    show(f"{store}: serving memory above idle / the vectors and histories", above_idle, payload, "MB", most=3)
