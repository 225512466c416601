#!/usr/bin/env python3
"""A nightly job: load the day's interactions, train ALS with `implicit`, and serve the new model.

    nightly_als.py interactions.csv users.csv [SEED]

It needs `recuse` on the PATH, and DATABASE_URL unless the database is ./recuse.db. Every attribute
that is in force is erased from the new model before it goes live. If that fails, the job fails and
the old model stays.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from save_vectors import save_implicit


def train(table: pd.DataFrame, seed: int) -> tuple[AlternatingLeastSquares, list[str], list[str]]:
    (rows, users), (columns, items) = pd.factorize(table.user_id), pd.factorize(table.item_id)
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors=32, regularization=10, alpha=2, random_state=seed)
        model.fit(csr_matrix((np.ones(len(table), np.float32), (rows, columns))), show_progress=False)
    return model, list(users), list(items)


def main(interactions: Path, labels: Path, seed: int) -> tuple[AlternatingLeastSquares, list[str], list[str]]:
    subprocess.run(["recuse", "import", interactions, "--users", labels], check=True)
    # Ids are text: read as numbers, 007 would become 7.
    table = pd.read_csv(interactions, dtype={"user_id": str, "item_id": str}).sort_values("timestamp", kind="stable")
    table = table.drop_duplicates(["user_id", "item_id"], keep="last")
    # An audit needs interactions that the model has not seen, to tell what an erasure costs.
    by_user = table.groupby("user_id").item_id
    withheld = (by_user.cumcount(ascending=False) == 0) & (by_user.transform("size") >= 5)
    trained = train(table[~withheld], seed)
    with tempfile.TemporaryDirectory() as scratch:
        holdout = Path(scratch) / "holdout.csv"
        table[withheld].to_csv(holdout, index=False)
        flags = save_implicit(*trained, Path(scratch))
        subprocess.run(["recuse", "import-model", *flags, f"--holdout={holdout}"], check=True)
    return trained


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if len(sys.argv) == 4 else 0)
