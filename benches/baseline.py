"""On PostgreSQL with ML-1M: this build beside another, whose binary is named by the variable BASELINE."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path
from statistics import median

from figures import Fresh, seconds, show
from load import wrk
from service import Recuse

ROUNDS = 5


def megabytes_stored(recuse: Recuse, programs: Path) -> float:
    query = "SELECT SUM(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
    command = [str(programs / "psql"), "--tuples-only", "--command", query, recuse.environment["DATABASE_URL"]]
    return float(subprocess.check_output(command, text=True)) / 1e6


def run(fresh: Fresh, ml_1m: Path, programs: Path) -> None:
    if "BASELINE" not in os.environ:
        print("BASELINE names no other build's binary, so nothing is compared with one", flush=True)
        return

    def pair() -> tuple[Recuse, Recuse]:
        other = fresh("PostgreSQL")
        other.binary = Path(os.environ["BASELINE"]).resolve()
        return fresh("PostgreSQL"), other

    pairs = [pair() for _ in range(ROUNDS)]
    imports = [[seconds(recuse.run, "import", ml_1m) for recuse in both] for both in pairs]
    ours, theirs = map(median, zip(*imports, strict=True))
    show("an import / the baseline's", ours, theirs, "s", most=1.5)
    ours, theirs = (megabytes_stored(recuse, programs) for recuse in pairs[0])
    show("the tables after it / the baseline's", ours, theirs, "MB", most=2)

    this, other = pairs[0]
    for recuse in this, other:
        recuse.run("train --model recency")
    with this.serving() as first, other.serving() as second:
        rates = [[wrk(server.url) for server in (first, second)] for _ in range(ROUNDS + 1)]
        ours, theirs = map(median, zip(*rates[1:], strict=True))
        show("unerased lists at rest / the baseline's", ours, theirs, "req/s", least=0.95)
        ours, theirs = (seconds(server.unlearn, attribute="gender") for server in (first, second))
        show("a first request / the baseline's", ours, theirs, "s", most=0.7)
