"""Replays each data set in time order, as a live site meets it, and scores a top 10 before some of its events.

The rival is a trending list: the earlier days' counts, which halve every four days, less what the person has seen.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import datasets
from figures import Fresh, show
from service import Recuse, Server

DAY = 86_400
AWAY = 4 * 3600
HALF_LIFE_DAYS = 4
ASKED_OF_EACH_KIND = 2000
# With fewer events, a hit rate says little.
MIN_EVENTS = 100


class Period(NamedTuple):
    """The model is trained on the events up to the share `start`, and meets the next tenth."""

    start: float
    seed: int


# The settings were chosen on seeds from 100 up.
PERIODS = [Period(0.85, 5), Period(0.70, 6), Period(0.55, 7)]


def in_time_order(table: Any) -> Any:
    """Numbers the items from 0, and gives each event its kind of visit."""
    events = table.sort_values("timestamp", kind="stable", ignore_index=True)
    gaps = events.groupby("user_id").timestamp.diff()
    visit = np.select([gaps.isna(), gaps > AWAY], ["first", "return"], "session")
    return events.assign(item_id=pd.factorize(events.item_id)[0], day=events.timestamp // DAY, visit=visit)


def trending(events: Any, day: int) -> Any:
    earlier = events[events.day < day]
    counts = np.bincount(earlier.item_id, 0.5 ** ((day - earlier.day) / HALF_LIFE_DAYS))
    return np.argsort(-counts, kind="stable")


def replay(server: Server, events: Any, live: Any, seed: int) -> Any:
    """For each event that was asked about: its kind of visit, and which lists held its item."""
    asked = set(live.sample(frac=1, random_state=seed).groupby("visit").head(ASKED_OF_EACH_KIND).index)
    seen = defaultdict(list, events[: live.index[0]].groupby("user_id").item_id.agg(list))
    unsent: list[dict[str, int]] = []
    hits = []
    day = None
    for event in live.itertuples():
        if event.Index in asked:
            if unsent:
                server.call("POST", "interactions", {"interactions": unsent})
                unsent = []
            if event.day != day:
                day = event.day
                server.call("POST", "tallies")
                ranking = trending(events, day)
            lists = {
                "with at": server.items(event.user_id, f"at={event.timestamp}"),
                "without": server.items(event.user_id),
                "trending": map(str, ranking[~np.isin(ranking, seen[event.user_id])][:10]),
            }
            hits.append({"visit": event.visit} | {name: str(event.item_id) in top for name, top in lists.items()})
        seen[event.user_id].append(event.item_id)
        unsent.append({"user_id": event.user_id, "item_id": event.item_id, "timestamp": event.timestamp})
    return pd.DataFrame(hits)


def measure(recuse: Recuse, name: str, events: Any, period: Period) -> None:
    start = int(period.start * len(events))
    events[:start].to_csv(recuse.folder / "interactions.csv", columns=["user_id", "item_id", "timestamp"], index=False)
    recuse.run("import interactions.csv")
    recuse.run(f"train --seed {period.seed}")
    with recuse.serving() as server:
        hits = replay(server, events, events[start : start + len(events) // 10], period.seed)

    for visit, group in hits.groupby("visit"):
        if len(group) >= MIN_EVENTS:
            rates = group.drop(columns="visit").mean()
            what = f"{name} from {period.start:.0%}, {len(group)} of {visit}"
            print(f"{what}: {rates['without']:.3f} without `at`, {rates['trending']:.3f} trending")
            show("  with `at` / the better of those", rates["with at"], rates.drop("with at").max(), "HR", least=0.95)


def run(fresh: Fresh, ml_1m: Path) -> None:
    for name, table in datasets.found_beside(ml_1m, ["ml-100k", "ml-1m", "amazon-grocery-2014"]):
        events = in_time_order(table)
        for period in PERIODS:
            measure(fresh("SQLite"), name, events, period)
