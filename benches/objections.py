"""On PostgreSQL: what a large sync does to other calls, and many requests to the cost of one more."""

from __future__ import annotations

import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

import generated
from figures import Fresh, seconds, show
from recuse import Client
from recuse.records import ObjectionRow
from service import Recuse, Server

MANY_REQUESTS = 50_000
SYNCED_ROWS = 1_000_000


def costs(server: Server, users: range) -> dict[str, float]:
    """In milliseconds."""

    def cycle(user: int) -> None:
        request = server.unlearn(users=[user], **generated.GENDER)
        server.call("DELETE", f"unlearning-requests/{request['id']}")

    def report(user: int) -> None:
        server.call("GET", f"report?user={user}")

    work = {"filing and withdrawing": cycle, "one user's report": report}
    return {what: median(seconds(one, user) for user in users) * 1e3 for what, one in work.items()}


def prepared(fresh: Fresh) -> Recuse:
    recuse = fresh("PostgreSQL")
    generated.write(recuse.folder, users=1200, items=240, history=10)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)
    return recuse


def sync(urls: list[str], users: range) -> float:
    """Syncs through the first replica, waits until all have caught up, and returns the seconds of the sync."""
    rows = [ObjectionRow(user_id=f"objector-{user}", attribute="gender") for user in users]
    took = seconds(Client(urls[0], timeout=900, trust_env=False).sync_objections, "desk", rows, force=True)
    for replica in (Client(url, trust_env=False) for url in urls):
        while replica.recommend(1)["source"] != "model":
            pass
    return took


def during_a_sync(fresh: Fresh) -> None:
    """Both replicas get objections and clicks meanwhile."""
    recuse = prepared(fresh)
    # In a thread, the JSON of a million rows would hold the interpreter's lock, and so count as the service's delay.
    with recuse.serving() as first, recuse.serving() as second, ProcessPoolExecutor(1) as pool:
        first.unlearn(users=[1], **generated.GENDER)
        for what, start in (("a first sync", 0), ("a sync that replaces half", SYNCED_ROWS // 2)):
            syncing = pool.submit(sync, [first.url, second.url], range(start, start + SYNCED_ROWS))
            objection = click = 0.0
            while not syncing.done():
                for replica in (first, second):
                    objection = max(objection, seconds(replica.unlearn, users=[2], **generated.GENDER))
                    click = max(click, seconds(replica.interact, 3, [4]))
                time.sleep(0.1)
            for name, slowest in (("objection", objection), ("click", click)):
                show(f"the slowest {name} / {what} of a million rows", slowest, syncing.result(), "s", most=0.05)


def run(fresh: Fresh) -> None:
    with prepared(fresh).serving() as server:
        few = costs(server, range(50))
        for number in range(MANY_REQUESTS):
            server.unlearn(users=[f"objector-{number}"], **generated.GENDER)
        for what, many in costs(server, range(50, 100)).items():
            show(f"{what}, among 50,000 requests / among few", many, few[what], "ms", most=2)
