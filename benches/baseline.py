"""On PostgreSQL with ML-1M: this build beside another, whose binary is named by the variable BASELINE."""

from __future__ import annotations

import subprocess
import time
from pathlib import Path
from statistics import median

from figures import Fresh, baseline_of, seconds, show
from load import wrk
from service import Recuse, Server

ROUNDS = 5
# The users come in turn, so every read is a miss.
SMALL_CACHE = "serve --user-cache 500"


def megabytes_stored(recuse: Recuse, programs: Path) -> float:
    query = "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    command = [str(programs / "psql"), "--tuples-only", "--command", query, recuse.environment["DATABASE_URL"]]
    return float(subprocess.check_output(command, text=True)) / 1e6


def rates(*servers: Server) -> list[float]:
    """Of lists, in turns. The first round warms the caches."""
    rounds = [[wrk(server.url) for server in servers] for _ in range(ROUNDS + 1)]
    return [median(of_one) for of_one in zip(*rounds[1:], strict=True)]


def start_of_demo(recuse: Recuse) -> float:
    start = time.perf_counter()
    with recuse.serving("demo"):
        return time.perf_counter() - start


def run(fresh: Fresh, ml_1m: Path, programs: Path) -> None:
    others = [other for _ in range(ROUNDS) if (other := baseline_of(fresh("PostgreSQL")))]
    if not others:
        print("BASELINE names no other build's binary, so nothing is compared with one", flush=True)
        return

    pairs = [(fresh("PostgreSQL"), other) for other in others]
    imports = [[seconds(recuse.run, "import", ml_1m) for recuse in both] for both in pairs]
    ours, theirs = map(median, zip(*imports, strict=True))
    show("an import / the baseline's", ours, theirs, "s", most=1.5)
    ours, theirs = (megabytes_stored(recuse, programs) for recuse in pairs[0])
    show("the tables after it / the baseline's", ours, theirs, "MB", most=2)

    # A training is repeatable, so this build upgrades and serves the very model that the baseline serves.
    this, other = pairs[0]
    upgraded = others[1]
    for recuse in this, other, upgraded:
        recuse.run("train --model recency")
    upgraded.binary = this.binary
    with this.serving() as first, other.serving() as second, upgraded.serving() as third:
        ours, theirs, with_their_model = rates(first, second, third)
        show("unerased lists at rest, both with the baseline's model", with_their_model, theirs, "req/s", least=0.95)
        show("and each with its own default model", ours, theirs, "req/s")
        ours, theirs, with_their_model = (seconds(one.unlearn, attribute="gender") for one in (first, second, third))
        show("a first request, both with the baseline's model", with_their_model, theirs, "s", most=0.7)
        show("and each with its own default model", ours, theirs, "s")
    with this.serving(SMALL_CACHE) as first, other.serving(SMALL_CACHE) as second:
        ours, theirs = rates(first, second)
        show("erased lists that miss the cache / the baseline's", ours, theirs, "req/s", least=0.5)

    starts = [[start_of_demo(recuse) for recuse in (this, other)] for _ in range(ROUNDS)]
    ours, theirs = map(median, zip(*starts, strict=True))
    show("the start of `recuse demo` / the baseline's", ours, theirs, "s", most=1)
