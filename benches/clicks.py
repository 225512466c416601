"""The default model on ML-1M: how far five clicks move a list, and what following them costs an answer."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean, median

import datasets
from figures import Fresh, show
from load import LIST, wrk
from service import Server

CLICKS = 5
CLICKING_USERS = 1000
LONG_HISTORY = 100_000
MANY_IDS = 1000


def follow_westerns(server: Server) -> None:
    """Each user clicks the five most popular westerns that they have not seen."""
    westerns = server.items("nobody", "category=Western&k=1000")
    users = [str(user) for user in range(1, CLICKING_USERS + 1)]

    def share() -> float:
        return fmean(item in westerns for top in datasets.lists(server, users, k=10) for item in top)

    before = share()
    for user, unseen in zip(users, datasets.lists(server, users, k=1000, category="Western"), strict=True):
        if clicked := sorted(unseen, key=westerns.index)[:CLICKS]:
            server.interact(user, clicked)
    print(f"westerns in the top 10: {before:.1%}, and after {CLICKS} clicks on westerns {share():.1%}", flush=True)


def rate(server: Server, path: str = LIST) -> float:
    return median(wrk(server.url, path) for _ in range(3))


def run(fresh: Fresh, ml_1m: Path) -> None:
    recuse = fresh("SQLite")
    recuse.run("import", ml_1m)
    recuse.run("train --model mf")
    with recuse.serving() as server:
        request = server.unlearn(attribute="gender")
        of_mf = rate(server)

        recuse.run("train")
        usual = rate(server)
        show("erased lists of recency / of mf", usual, of_mf, "req/s", least=0.7)

        # ML-1M has too few items for so long a history. The newest are real ones, so the model reads all that it can.
        real = server.items("nobody", "k=3000")
        server.interact("avid", [*(f"extra-{number}" for number in range(LONG_HISTORY - len(real))), *real])
        server.call("POST", "tallies")
        avid = rate(server, LIST.replace("%d", "avid"))
        usual = rate(server)
        show("a list for a user with 100,000 interactions / a usual one", 1e6 / avid, 1e6 / usual, "µs", most=2)

        for number in range(1, MANY_IDS):
            server.interact(f"device-{number}", [real[number]])
            server.call("POST", "users/roamer/merge", {"from": f"device-{number}"})
        roamer = rate(server, LIST.replace("%d", "device-1"))
        show("a list for a person with 1,000 ids / a usual one", 1e6 / roamer, 1e6 / rate(server), "µs", most=2)

        server.call("DELETE", f"unlearning-requests/{request['id']}")
        follow_westerns(server)
