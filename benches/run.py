"""Runs the benchmarks of docs/performance.md, and prints each ratio beside its target.

    run.py BINARY ML_1M_FOLDER [scoring] [serving] [scale]

Run it on an idle machine. Only figures from one run can be compared.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import scale
import scoring
import serving
import with_postgres
from service import Recuse


def main(binary: Path, ml_1m: str, parts: list[str]) -> None:
    if "serving" in parts and not (Path(ml_1m).expanduser() / "ratings.dat").exists():
        sys.exit("Pass the ML-1M folder as DATA; `recuse fetch ml-1m` downloads it.")
    with tempfile.TemporaryDirectory() as scratch, with_postgres.running() as postgres:

        def fresh(store: str) -> Recuse:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            if store == "SQLite":
                return Recuse(binary, folder)
            postgres.run(f"createdb --maintenance-db={postgres.url}/postgres {folder.name}")
            return Recuse(binary, folder, f"{postgres.url}/{folder.name}?sslmode=disable")

        if "scoring" in parts:
            scoring.run(fresh)
        if "serving" in parts:
            serving.run(fresh, Path(ml_1m).expanduser().resolve(), postgres.programs)
        if "scale" in parts:
            scale.run(fresh)


if __name__ == "__main__":
    if len(sys.argv) < 3 or not set(sys.argv[3:]) <= {"scoring", "serving", "scale"}:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:] or ["scoring", "serving", "scale"])
