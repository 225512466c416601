"""What wide vectors cost a first request, for 20,000 generated users."""

from __future__ import annotations

import generated
from figures import Fresh, megabytes, seconds, show

USERS = 20_000
ITEMS = 3000
HISTORY = 20


def first_request(fresh: Fresh, dim: int) -> tuple[float, float]:
    """Seconds, and the server's peak megabytes."""
    recuse = fresh("SQLite")
    generated.write(recuse.folder, USERS, ITEMS, HISTORY, dim)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)
    with recuse.serving() as server:
        return seconds(server.unlearn, **generated.GENDER), megabytes(server, "VmHWM")


def run(fresh: Fresh) -> None:
    narrow, _ = first_request(fresh, generated.DIM)
    for dim in (256, 1024):
        wide, peak = first_request(fresh, dim)
        show(f"a first request, {dim} / {generated.DIM} dimensions", wide, narrow, "s", most=10)
        show(f"its peak memory at {dim} dimensions / 2 GB", peak, 2000, "MB", most=1)
