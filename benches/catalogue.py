"""What `where` costs among a million items, and how well new items are placed from their genres."""

from __future__ import annotations

import time
from pathlib import Path
from statistics import fmean, median

import numpy as np
import pandas as pd

import datasets
import generated
from figures import Fresh, seconds, show
from service import Server

ITEMS, USERS = 1_000_000, 1000
# Three conditions each, and the share of the items that passes them.
CONDITIONS = {
    "90%": "where=in_stock=true&where=price<97&where=category!=Horror",
    "1%": "where=in_stock=true&where=price<22&where=category=Toys",
    "20%": "where=tags!=nuts&where=size=S,M&where=released<2023-01-01",
}
# The placement's settings were not tuned on it.
SEED = 5


def microseconds(server: Server, query: str) -> float:
    start = time.perf_counter()
    for user in range(USERS):
        server.items(user, query.replace("<", "%3C"))
    return (time.perf_counter() - start) / USERS * 1e6


def conditions(fresh: Fresh) -> None:
    recuse = fresh("SQLite")
    generated.write(recuse.folder, USERS, ITEMS, history=10)
    random = np.random.default_rng(1)
    categories = ["Toys", "Horror", *(f"Department {number}" for number in range(18))]
    items = {
        "item_id": range(ITEMS),
        "categories": random.choice(categories, ITEMS),
        "in_stock": random.random(ITEMS) < 0.97,
        "price": (random.random(ITEMS) * 100).round(2),
        "tags": random.choice(["nuts", "milk|nuts", "milk", "egg|milk", "soy"], ITEMS),
        "size": random.choice(["S", "M", "L", "XL"], ITEMS),
        "released": np.datetime64("2021-01-01") + random.integers(1095, size=ITEMS),
    }
    pd.DataFrame(items).to_csv(recuse.folder / "items.csv", index=False)
    print(f"their import took {seconds(recuse.run, 'import .'):.0f} s", flush=True)
    recuse.run(generated.IMPORT_MODEL)
    with recuse.serving() as server:
        server.unlearn(method="leace", **generated.GENDER)
        for share, query in CONDITIONS.items():
            rounds = [(microseconds(server, query), microseconds(server, "")) for _ in range(3)]
            filtered, plain = map(median, zip(*rounds, strict=True))
            show(f"a list of a million items, of which {share} pass / a plain one", filtered, plain, "µs", most=1.6)


def new_items(fresh: Fresh, ml_1m: Path) -> None:
    """A tenth of the films are kept out of training. Each user is tested on the last of those that they watched."""
    films = pd.read_csv(ml_1m / "movies.dat", sep="::", engine="python", encoding="latin-1", header=None, dtype=str)
    films = films.set_axis(["item_id", "title", "categories"], axis=1)
    new = films.sample(frac=0.1, random_state=SEED)
    table = datasets.ml_1m(ml_1m).astype({"user_id": str, "item_id": str}).sort_values("timestamp", kind="stable")
    is_new = table.item_id.isin(new.item_id)

    recuse = fresh("SQLite")
    table[~is_new].to_csv(recuse.folder / "interactions.csv", index=False)
    films.drop(new.index).to_csv(recuse.folder / "items.csv", index=False)
    recuse.run("import .")
    recuse.run(f"train --seed {SEED}")

    known = table[~is_new].groupby("user_id")
    with recuse.serving() as server:
        added = [{"item_id": film.item_id, "categories": film.categories.split("|")} for film in new.itertuples()]
        server.call("POST", "items", {"items": added})
        tests = table[is_new].drop_duplicates("user_id", keep="last")
        gains = []
        for test in tests.itertuples():
            history = known.get_group(test.user_id)
            before = list(history[history.timestamp <= test.timestamp].item_id)
            answer = server.call("POST", "recommendations", {"history": before, "allow": list(new.item_id)})
            gains.append(datasets.ndcg([[one["item_id"] for one in answer["results"][0]["items"]]], [test.item_id]))
    by_chance = sum(1 / np.log2(rank + 2) for rank in range(10)) / len(new)
    show("NDCG@10 among new films, placed by their genres / in a random order", fmean(gains), by_chance, "", least=2)
