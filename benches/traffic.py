"""On PostgreSQL: what writes do to lists, and to an objection."""

from __future__ import annotations

import random
import threading
from pathlib import Path
from statistics import median

import generated
from figures import Fresh, seconds, show
from load import USERS, Write, steadily, wrk, wrk_clicking
from relay import counting_relay
from service import Recuse, Server
from serving import bare_commit

# The ids of ML-1M's films go up to this.
FILMS = 3952
LARGE_CATALOGUE = 300_000
# Long enough for a tally, whose cost is part of that of the clicks.
BUSY_SECONDS = 5
# The two sides of a ratio take turns, since a machine's speed may drift.
ROUNDS = 7
COUNTED_CLICKS = 200


def lists_under(what: str, server: Server, rate: int, write: Write, least: float = 0.7) -> None:
    wrk(server.url)
    rounds = []
    for _ in range(ROUNDS):
        server.call("POST", "tallies")
        at_rest = wrk(server.url)
        with steadily(server, rate, write):
            rounds.append((wrk(server.url, seconds=BUSY_SECONDS), at_rest))
    busy, at_rest = map(median, zip(*rounds, strict=True))
    show(f"lists under {rate} {what} / at rest", busy, at_rest, "req/s", least=least)


def with_clicks(server: Server, rate: int, least: float) -> None:
    def click(number: int) -> tuple[str, str, object]:
        interaction = {"user_id": number % USERS + 1, "item_id": random.randint(1, FILMS)}
        return "POST", "interactions", {"interactions": [interaction]}

    lists_under("clicks a second", server, rate, click, least)


def objection(server: Server, user: int) -> float:
    return seconds(server.unlearn, users=[user], **generated.GENDER)


def after_crawlers(server: Server, name: str, length: int) -> float:
    """Milliseconds for another user's list after a click by one of three crawlers, who all saw these new items."""
    crawlers = [f"{name}-{number}" for number in range(3)]
    for crawler in crawlers:
        server.interact(crawler, [*range(1, 20), *(f"{name}-{item}" for item in range(length))])
    times = []
    for turn in range(90):
        server.interact(crawlers[turn % 3], [f"{name}-more-{turn // 3}"])
        times.append(seconds(server.items, 1) * 1e3)
    return median(times)


def round_trips(recuse: Recuse) -> None:
    with counting_relay(recuse) as (relayed, count), relayed.serving("serve --no-jobs") as server:
        server.interact(1, [1])
        before = count()
        for user in range(1, COUNTED_CLICKS + 1):
            server.interact(user, [1])
        show("round trips to the database / clicks of known users", count() - before, COUNTED_CLICKS, "", most=3.05)


def clicks(recuse: Recuse, ml_1m: Path, programs: Path) -> None:
    recuse.run("import", ml_1m)
    recuse.run("train")
    round_trips(recuse)
    with recuse.serving() as server:
        server.unlearn(attribute="gender")
        for rate, least in (200, 0.9), (1000, 0.75):
            with_clicks(server, rate, least)
        turns = [(wrk_clicking(server.url, FILMS, 1), 1e3 / bare_commit(recuse, programs)) for _ in range(ROUNDS)]
        one, bare = map(median, zip(*turns, strict=True))
        show("single clicks over one connection / bare commits", one, bare, "/s", least=0.35)
        show("single clicks over 64 connections / over one", wrk_clicking(server.url, FILMS), one, "/s")
        short, long = after_crawlers(server, "short", 2000), after_crawlers(server, "long", 20_000)
        show("a list after a crawler's click, with 20,000 new items / 2,000", long, short, "ms", most=2)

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

    def edit(number: int) -> tuple[str, str, object]:
        return "PUT", f"items/{number * 997 % LARGE_CATALOGUE}", {"title": f"Edit {number}", "hidden": number % 2 == 0}

    with recuse.serving() as server:
        lists_under("edits a second of 300,000 items", server, 50, edit)


def run(fresh: Fresh, ml_1m: Path, programs: Path) -> None:
    clicks(fresh("PostgreSQL"), ml_1m, programs)
    item_edits(fresh("PostgreSQL"))
