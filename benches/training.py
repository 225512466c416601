"""How the default training grows with the items and with the users, on generated data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from figures import Fresh, cost, show
from service import Recuse

TRAIN = "train --model recency --no-activate"
HISTORY = 10
# For the many users. A small sample shows best what still grows with the rest.
SHORT_HISTORY = 4
TRAIN_ON_A_SAMPLE = f"{TRAIN} --max-interactions 1000000"
USERS_PER_FILE = 1_000_000
SECONDS_PER_YEAR = 365 * 86_400


def walks(first_user: int, users: int, items: int, history: int) -> Any:
    """Each user starts anywhere in the catalogue, at any time of one year, and walks on in short steps."""
    random = np.random.default_rng(first_user)
    visited = random.integers(items, size=(users, 1)) + random.integers(1, 8, size=(users, history)).cumsum(axis=1)
    times = random.integers(SECONDS_PER_YEAR, size=(users, 1)) + 60 * np.arange(history)
    return pd.DataFrame(
        {
            "user_id": np.repeat(first_user + np.arange(users), history),
            "item_id": visited.ravel() % items,
            "timestamp": 1_700_000_000 + times.ravel(),
        }
    )


def add_users(recuse: Recuse, users: range, items: int, history: int) -> None:
    for first in users[::USERS_PER_FILE]:
        table = walks(first, min(USERS_PER_FILE, users.stop - first), items, history)
        table.to_csv(recuse.folder / "interactions.csv", index=False)
        recuse.run("import interactions.csv")


def many_items(fresh: Fresh) -> None:
    def cpu_seconds(items: int) -> float:
        recuse = fresh("SQLite")
        add_users(recuse, range(400_000 // HISTORY), items, HISTORY)
        return cost(recuse, TRAIN).cpu_seconds

    few = cpu_seconds(10_000)
    show("training on 400,000 interactions, 300,000 / 10,000 items", cpu_seconds(300_000), few, "CPU s", most=2)


def many_users(fresh: Fresh) -> None:
    recuse = fresh("PostgreSQL")
    add_users(recuse, range(1_000_000), 20_000, SHORT_HISTORY)
    few = cost(recuse, TRAIN_ON_A_SAMPLE)
    add_users(recuse, range(1_000_000, 10_000_000), 20_000, SHORT_HISTORY)
    many = cost(recuse, TRAIN_ON_A_SAMPLE)
    show("a training's peak memory, 10,000,000 / 1,000,000 users", many.megabytes, few.megabytes, "MB", most=1.5)
    show("its time", many.cpu_seconds, few.cpu_seconds, "CPU s")
