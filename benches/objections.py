"""On PostgreSQL: what many requests do to the cost of one more."""

from __future__ import annotations

from statistics import median

import generated
from figures import Fresh, seconds, show
from service import Server

MANY_REQUESTS = 50_000


def costs(server: Server, users: range) -> dict[str, float]:
    """In milliseconds."""

    def cycle(user: int) -> None:
        request = server.unlearn(users=[user], **generated.GENDER)
        server.call("DELETE", f"unlearning-requests/{request['id']}")

    def report(user: int) -> None:
        server.call("GET", f"report?user={user}")

    work = {"filing and withdrawing": cycle, "one user's report": report}
    return {what: median(seconds(one, user) for user in users) * 1e3 for what, one in work.items()}


def run(fresh: Fresh) -> None:
    recuse = fresh("PostgreSQL")
    generated.write(recuse.folder, users=1200, items=240, history=10)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)
    with recuse.serving() as server:
        few = costs(server, range(50))
        for number in range(MANY_REQUESTS):
            server.unlearn(users=[f"objector-{number}"], **generated.GENDER)
        for what, many in costs(server, range(50, 100)).items():
            show(f"{what}, among 50,000 requests / among few", many, few[what], "ms", most=2)
