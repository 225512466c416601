"""How the default training grows with the items and with the users, on generated data."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from figures import Fresh, cost, show
from service import Recuse

TRAIN = "train --model recency --no-activate"
HISTORY = 10
USERS_PER_FILE = 1_000_000
SECONDS_PER_YEAR = 365 * 86_400


def walks(first_user: int, users: int, items: int) -> Any:
    """Each user starts anywhere in the catalogue, at any time of one year, and walks on in short steps."""
    random = np.random.default_rng(first_user)
    visited = random.integers(items, size=(users, 1)) + random.integers(1, 8, size=(users, HISTORY)).cumsum(axis=1)
    times = random.integers(SECONDS_PER_YEAR, size=(users, 1)) + 60 * np.arange(HISTORY)
    return pd.DataFrame(
        {
            "user_id": np.repeat(first_user + np.arange(users), HISTORY),
            "item_id": visited.ravel() % items,
            "timestamp": 1_700_000_000 + times.ravel(),
        }
    )


def add_users(recuse: Recuse, users: range, items: int) -> None:
    for first in users[::USERS_PER_FILE]:
        table = walks(first, min(USERS_PER_FILE, users.stop - first), items)
        table.to_csv(recuse.folder / "interactions.csv", index=False)
        recuse.run("import interactions.csv")


def many_items(fresh: Fresh) -> None:
    def cpu_seconds(items: int) -> float:
        recuse = fresh("SQLite")
        add_users(recuse, range(400_000 // HISTORY), items)
        return cost(recuse, TRAIN).cpu_seconds

    few = cpu_seconds(10_000)
    show("training on 400,000 interactions, 300,000 / 10,000 items", cpu_seconds(300_000), few, "CPU s", most=2)


def many_users(fresh: Fresh) -> None:
    recuse = fresh("PostgreSQL")
    add_users(recuse, range(1_000_000), 20_000)
    few = cost(recuse, TRAIN)
    add_users(recuse, range(1_000_000, 10_000_000), 20_000)
    many = cost(recuse, TRAIN)
    show("a training's peak memory, 10,000,000 / 1,000,000 users", many.megabytes, few.megabytes, "MB", most=1.5)
    show("its time", many.cpu_seconds, few.cpu_seconds, "CPU s")
