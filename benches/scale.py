"""On PostgreSQL, from 100,000 to 1,000,000 users with ten interactions each, among 20,000 items."""

from __future__ import annotations

import time
from pathlib import Path
from statistics import median

import generated
from figures import Fresh, cost, launch, megabytes, seconds, show
from load import wrk
from service import Recuse

SIZES = (100_000, 1_000_000)
ITEMS = 20_000
HISTORY = 10
CACHE = 10_000
REPLICA = f"serve --no-jobs --user-cache {CACHE}"
# Each figure's unit, and how much it may grow.
TARGETS = {
    "import": ("s", 12),
    "an import's peak memory": ("MB", 2),
    "a first request": ("s", 0),
    "a job's peak memory": ("MB", 1.3),
    "start-up": ("s", 1.3),
    "a replica's memory": ("MB", 1.3),
}


def start_up(recuse: Recuse) -> float:
    start = time.perf_counter()
    with recuse.serving(REPLICA) as server:
        server.items(1)
        return time.perf_counter() - start


def measure(recuse: Recuse, data: Path) -> dict[str, float]:
    start = time.perf_counter()
    found = {"an import's peak memory": cost(recuse, "import", data).megabytes}
    found["import"] = time.perf_counter() - start
    recuse.run(generated.IMPORT_MODEL.replace("model.npz", str(data / "model.npz")))
    with recuse.serving() as server:
        found["a first request"] = seconds(server.unlearn, **generated.GENDER)
        found["a job's peak memory"] = megabytes(server.process, "VmHWM")
    found["start-up"] = median(start_up(recuse) for _ in range(5))
    with recuse.serving(REPLICA) as server:
        wrk(server.url, users=SIZES[0] - 1)
        return found | {"a replica's memory": megabytes(server.process)}


def misses(recuse: Recuse) -> None:
    """The users come in turn, so with more than the cache holds, every read is a miss."""
    with recuse.serving(REPLICA) as server:
        hits, missed = (median(wrk(server.url, users=users) for _ in range(3)) for users in (CACHE // 2, 10 * CACHE))
    show("lists that miss the cache / that hit it", missed, hits, "req/s", least=0.3)


def during_an_import(recuse: Recuse, data: Path) -> None:
    slowest = {"objection": 0.0, "click": 0.0, "list": 0.0}
    with recuse.serving(REPLICA) as server, launch(recuse, "import", data) as process:
        while process.poll() is None:
            took = {
                "objection": seconds(server.unlearn, users=[1], **generated.GENDER),
                "click": seconds(server.interact, 2, [3]),
                "list": seconds(server.items, 2),
            }
            slowest = {what: max(slowest[what], took[what]) for what in slowest}
            time.sleep(0.1)
        slowest["list"] = max(slowest["list"], seconds(server.items, 2))
    for what, longest in slowest.items():
        show(f"the slowest {what} during an import of a million users / 1 s", longest, 1, "s", most=1)


def run(fresh: Fresh) -> None:
    deployments = [fresh("PostgreSQL") for _ in SIZES]
    for recuse, users in zip(deployments, SIZES, strict=True):
        generated.write(recuse.folder, users, ITEMS, HISTORY)
    small, large = (measure(recuse, recuse.folder) for recuse in deployments)
    for what, (unit, most) in TARGETS.items():
        show(f"{what}, 1,000,000 / 100,000 users", large[what], small[what], unit, most=most)
    misses(deployments[1])
    during_an_import(deployments[0], deployments[1].folder)
