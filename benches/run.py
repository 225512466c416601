"""Runs the benchmarks of docs/performance.md, and prints each ratio beside its target.

    run.py BINARY ML_1M_FOLDER [PART ...]

Run it on an idle machine. Only figures from one run can be compared.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import accuracy
import baseline
import catalogue
import clicks
import erasure
import objections
import own_vectors
import pages
import scale
import scoring
import serving
import sets
import traffic
import training
import visits
import width
import with_postgres
from service import Recuse

ON_REAL_DATA = [
    "accuracy",
    "baseline",
    "clicks",
    "erasure",
    "new-items",
    "own-vectors",
    "pages",
    "serving",
    "sets",
    "traffic",
    "visits",
]
PARTS = [*ON_REAL_DATA, "objections", "sync", "where", "scoring", "width", "scale", "many-items", "many-users"]


def main(binary: Path, ml_1m: Path, parts: list[str]) -> None:
    if set(parts) & set(ON_REAL_DATA) and not (ml_1m / "ratings.dat").exists():
        sys.exit("Pass the ML-1M folder as DATA; `recuse fetch ml-1m` downloads it.")
    with tempfile.TemporaryDirectory() as scratch, with_postgres.running() as postgres:

        def fresh(store: str) -> Recuse:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if store == "SQLite":
                return Recuse(binary, folder)
            postgres.run(f"createdb --maintenance-db={postgres.url}/postgres {folder.name}")
            return Recuse(binary, folder, f"{postgres.url}/{folder.name}?sslmode=disable")

        benchmarks = {
            "accuracy": lambda: accuracy.run(fresh, ml_1m),
            "baseline": lambda: baseline.run(fresh, ml_1m, postgres.programs),
            "clicks": lambda: clicks.run(fresh, ml_1m),
            "erasure": lambda: erasure.run(fresh, ml_1m),
            "own-vectors": lambda: own_vectors.run(fresh, ml_1m),
            "pages": lambda: pages.run(fresh, ml_1m),
            "serving": lambda: serving.run(fresh, ml_1m, postgres.programs),
            "sets": lambda: sets.run(fresh, ml_1m),
            "traffic": lambda: traffic.run(fresh, ml_1m, postgres.programs),
            "visits": lambda: visits.run(fresh, ml_1m),
            "new-items": lambda: catalogue.new_items(fresh, ml_1m),
            "where": lambda: catalogue.conditions(fresh),
            "objections": lambda: objections.run(fresh),
            "sync": lambda: objections.during_a_sync(fresh),
            "scoring": lambda: scoring.run(fresh),
            "width": lambda: width.run(fresh),
            "scale": lambda: scale.run(fresh),
            "many-items": lambda: training.many_items(fresh),
            "many-users": lambda: training.many_users(fresh),
        }
        for part in parts:
            benchmarks[part]()


if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= set(PARTS):
        sys.exit(f"{__doc__}The parts are {', '.join(PARTS)}.")
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).expanduser().resolve(), sys.argv[3:] or PARTS)
