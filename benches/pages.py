"""On ML-1M: a page beside one list, and lists during a rollout."""

from __future__ import annotations

import json
from pathlib import Path
from statistics import median

from figures import STORES, Fresh, seconds, show
from load import LIST, wrk
from service import Server

ROUNDS = 5
OTHER_ROWS = [{"kind": "because"}, {"kind": "similar", "item_id": "1"}, {"kind": "trending"}]
FIRST_ROWS = {
    "one of each kind": {"kind": "for_you"},
    "the first with a cap": {"kind": "for_you", "max_per_category": 4},
}


def page(server: Server) -> None:
    bodies = [json.dumps({"user_id": "%d", "rows": [first, *OTHER_ROWS]}) for first in FIRST_ROWS.values()]

    def turn() -> list[float]:
        return [wrk(server.url, f"{LIST}?at=now"), *(wrk(server.url, "/v1/pages", body=body) for body in bodies)]

    turn()
    lists, *pages = map(median, zip(*(turn() for _ in range(ROUNDS)), strict=True))
    for name, rate in zip(FIRST_ROWS, pages, strict=True):
        show(f"a page of four rows, {name} / one list", 1e6 / rate, 1e6 / lists, "µs", most=2.5)


def rollout(server: Server) -> None:
    def warm_rate() -> float:
        """The start and the end of a rollout of a model empty the cache of users."""
        wrk(server.url, seconds=2)
        return wrk(server.url)

    turns = []
    for _ in range(ROUNDS):
        without = warm_rate()
        route = "rollouts/" + server.call("POST", "rollouts?wait=600", {"share": 0.5, "model_version": 2})["id"]
        turns.append((warm_rate(), without, seconds(server.call, "GET", route)))
        if server.call("DELETE", route)["started_at"] is None:
            raise RuntimeError("the rollout did not start")
    during, without, reading = map(median, zip(*turns, strict=True))
    show("lists during a rollout of a model / without", during, without, "req/s", least=0.9)
    print(f"reading its results takes {reading:.2f} s", flush=True)


def run(fresh: Fresh, ml_1m: Path) -> None:
    for store in STORES:
        print(f"{store}:", flush=True)
        recuse = fresh(store)
        recuse.run("import", ml_1m)
        recuse.run("train")
        recuse.run("train --seed 1 --no-activate")
        with recuse.serving() as server:
            server.unlearn(attribute="gender")
            page(server)
            rollout(server)
