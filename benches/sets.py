"""What the first request on ML-1M takes, and beside it later attributes for everyone, a return and a rollback."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

import datasets
from figures import Fresh, seconds, show
from service import Server

# Six attributes cannot share the default limit on accuracy and all be erased.
LIMITS = {"min_ndcg_kept": 0.5}


def labels(ml_1m: Path, ratings: Any) -> Any:
    """The data set's three attributes, and three that are derived from its postcodes and ratings."""
    users = datasets.movielens_table(ml_1m / "users.dat", ["user_id", "gender", "age", "occupation", "zip"])
    users = users.set_index("user_id")
    by_user = ratings.groupby("user_id")
    derived = {
        "in_the_east": users.zip.astype(str) < "5",
        "is_active": by_user.size() > by_user.size().median(),
        "came_early": by_user.timestamp.min() < by_user.timestamp.min().median(),
    }
    return pd.concat([users.drop(columns="zip"), pd.DataFrame(derived)], axis=1).map("class {}".format)


def finish(server: Server, route: str, body: object = None) -> None:
    job = server.call("POST", f"{route}?wait=3600", body)
    if job["status"] != "succeeded":
        raise RuntimeError(f"{route}: {job['error']}")


def run(fresh: Fresh, ml_1m: Path) -> None:
    recuse = fresh("SQLite")
    ratings = datasets.ml_1m(ml_1m)
    table = labels(ml_1m, ratings)
    ratings.to_csv(recuse.folder / "interactions.csv", index=False)
    table.to_csv(recuse.folder / "users.csv")
    recuse.run("import .")
    recuse.run("train --model recency")

    with recuse.serving() as server:
        times = [seconds(server.unlearn, attribute=name, limits=LIMITS) for name in table]
        first = times[0]
        for count, took in enumerate(times[1:], start=2):
            show(f"attribute {count} for everyone / the first", took, first, "s", most=2)

        newest = server.call("GET", "unlearning-requests?newest_first=true")["items"][0]
        took = seconds(server.call, "DELETE", f"unlearning-requests/{newest['id']}?wait=600")
        show("a return to the set of five / the first request", took, first, "s", most=0.1)
        finish(server, "models", {"model": "mf"})
        took = seconds(finish, server, "models/1/activate")
        show("a rollback of the model with five in force / the first request", took, first, "s", most=0.1)
