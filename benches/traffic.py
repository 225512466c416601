"""On PostgreSQL: what writes do to lists, and to an objection."""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from statistics import median

import generated
from figures import Fresh, seconds, show
from load import USERS, steadily, wrk, wrk_clicking
from service import Recuse, Server

# The ids of ML-1M's films go up to this.
FILMS = 3952
LARGE_CATALOGUE = 300_000


def lists_under(what: str, server: Server, rate: int, write: Callable[[Server, int], object]) -> None:
    wrk(server.url)
    rounds = []
    for _ in range(3):
        at_rest = wrk(server.url)
        with steadily(server, rate, write):
            rounds.append((wrk(server.url), at_rest))
    busy, at_rest = map(median, zip(*rounds, strict=True))
    show(f"lists under {rate} {what} / at rest", busy, at_rest, "req/s", least=0.7)


def objection(server: Server, user: int) -> float:
    return seconds(server.unlearn, users=[user], **generated.GENDER)


def clicks(recuse: Recuse, ml_1m: Path) -> None:
    recuse.run("import", ml_1m)
    recuse.run("train")
    with recuse.serving() as server:
        server.unlearn(attribute="gender")
        lists_under("clicks a second", server, 200, lambda client, n: client.interact(n % USERS + 1, [n % FILMS + 1]))
        many, one = (wrk_clicking(server.url, FILMS, connections) for connections in (64, 1))
        show("single clicks over 64 connections / over one", many, one, "/s", least=8)

        flood = threading.Thread(target=wrk_clicking, args=[server.url, FILMS, 512])
        flood.start()
        slowest = 0.0
        while flood.is_alive():
            slowest = max(slowest, objection(server, 1))
        show("the slowest objection under clicks over 512 connections / 0.5 s", slowest, 0.5, "s", most=1)


def item_edits(recuse: Recuse) -> None:
    generated.write(recuse.folder, USERS + 1, LARGE_CATALOGUE, history=10)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)

    def edit(client: Server, number: int) -> None:
        client.call(
            "PUT", f"items/{number * 997 % LARGE_CATALOGUE}", {"title": f"Edit {number}", "hidden": number % 2 == 0}
        )

    with recuse.serving() as server:
        lists_under("edits a second of 300,000 items", server, 50, edit)


def run(fresh: Fresh, ml_1m: Path) -> None:
    clicks(fresh("PostgreSQL"), ml_1m)
    item_edits(fresh("PostgreSQL"))
