"""Generated users and items of any number, with Gaussian vectors.

Such items are all about equally long, so the index can skip none of them for its length.
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

DIM = 32
IMPORT_MODEL = "import-model --user-vectors model.npz --item-vectors model.npz --force"
# Random vectors predict no interaction, so there is no accuracy to keep.
GENDER = {"attribute": "gender", "limits": {"min_ndcg_kept": 0}}


def write(folder: Path, users: int, items: int, history: int, dim: int = DIM) -> None:
    """Writes the plain tables and `model.npz`. Ids are row numbers, and gender shifts the user vectors."""
    random = np.random.default_rng(0)
    women = random.random(users) < 0.4
    pairs = {"user_id": np.tile(np.arange(users), history), "item_id": random.integers(items, size=users * history)}
    pd.DataFrame({**pairs, "timestamp": 1_700_000_000 + np.arange(users * history)}).to_csv(
        folder / "interactions.csv", index=False
    )
    pd.DataFrame({"user_id": range(users), "gender": np.where(women, "f", "m")}).to_csv(
        folder / "users.csv", index=False
    )
    pd.DataFrame({"item_id": range(items), "title": "An item"}).to_csv(folder / "items.csv", index=False)
    user_factors, item_factors = (random.standard_normal((rows, dim), np.float32) for rows in (users, items))
    user_factors[women, :DIM] += 0.25
    np.savez(
        folder / "model.npz",
        user_ids=np.arange(users),
        user_factors=user_factors,
        item_ids=np.arange(items),
        item_factors=item_factors,
    )
