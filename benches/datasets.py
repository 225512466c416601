"""Public data sets as tables of interactions, and their accuracy over HTTP."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import pandas as pd

from service import Server

USERS_PER_CALL = 1000
MIN_HISTORY = 5


class Split(NamedTuple):
    train: Any
    # Each user's last item.
    test: dict[str, str]


def leave_last_out(table: Any) -> Split:
    """Equal times keep the order of the table. Users with short histories are dropped."""
    table = table[table.groupby("user_id").item_id.transform("size") >= MIN_HISTORY]
    table = table.astype({"user_id": str, "item_id": str}).sort_values("timestamp", kind="stable")
    is_earlier = table.duplicated("user_id", keep="last")
    last = table[~is_earlier]
    return Split(table[is_earlier], dict(zip(last.user_id, last.item_id, strict=True)))


def movielens_table(path: Path, columns: list[str]) -> Any:
    """Read with `:` between the cells, `::` leaves an empty column after each real one."""
    return pd.read_csv(path, sep=":", header=None, usecols=range(0, 2 * len(columns), 2), names=columns)


def ml_1m(folder: Path) -> Any:
    return movielens_table(folder / "ratings.dat", ["user_id", "item_id", "rating", "timestamp"])


def ml_100k(folder: Path) -> Any:
    return pd.read_csv(folder / "u.data", sep="\t", names=["user_id", "item_id", "rating", "timestamp"])


def ml_1m_genders(folder: Path) -> Any:
    return movielens_table(folder / "users.dat", ["user_id", "gender"]).astype(str).set_index("user_id").gender


def amazon_grocery(folder: Path) -> Any:
    """Its times are whole days, and a day's rows stand in the order of the items' ids, which a model could learn."""
    return (
        pd.read_csv(folder / "train.csv", sep="\t").rename(columns={"time": "timestamp"}).sample(frac=1, random_state=0)
    )


def lfm2b_subset(folder: Path) -> Any:
    """It has no times, so the item that is withheld is a random one."""
    table = pd.read_csv(folder / "dataset.inter", sep="\t", names=["user_id", "item_id"], header=0)
    return table.sample(frac=1, random_state=0).assign(timestamp=0)


READERS = {"ml-100k": ml_100k, "ml-1m": ml_1m, "amazon-grocery-2014": amazon_grocery, "lfm2b-subset": lfm2b_subset}


def found_beside(ml_1m_folder: Path, names: list[str]) -> Iterator[tuple[str, Any]]:
    """Each of these data sets that has a folder of its name beside ML-1M's."""
    for name in names:
        folder = ml_1m_folder if name == "ml-1m" else ml_1m_folder.parent / name
        if folder.is_dir():
            yield name, READERS[name](folder)
        else:
            print(f"{name}: skipped, since it is not beside the ML-1M folder")


def lists(server: Server, users: list[str], **options: object) -> list[list[str]]:
    calls = (
        server.call("POST", "recommendations", {"users": part, **options}) for part in batched(users, USERS_PER_CALL)
    )
    return [[one["item_id"] for one in found["items"]] for answer in calls for found in answer["results"]]


def ndcg(tops: list[list[str]], wanted: list[str]) -> float:
    return fmean(
        1 / math.log2(top.index(item) + 2) if item in top else 0 for top, item in zip(tops, wanted, strict=True)
    )


def served_ndcg(server: Server, split: Split) -> float:
    return ndcg(lists(server, list(split.test), k=10), list(split.test.values()))
