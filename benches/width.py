"""What wide vectors cost a first request and an erased list, for 20,000 generated users."""

from __future__ import annotations

import generated
from figures import Fresh, megabytes, seconds, show

USERS = 20_000
ITEMS = 3000
HISTORY = 20


def measure(fresh: Fresh, dim: int) -> float:
    """Returns the seconds of the first request."""
    recuse = fresh("PostgreSQL")
    generated.write(recuse.folder, USERS, ITEMS, HISTORY, dim)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)
    plain = recuse.json("bench")["microseconds_alone"]
    with recuse.serving() as server:
        took = seconds(server.unlearn, **generated.GENDER)
        peak = megabytes(server.process, "VmHWM")
    show(f"{dim} dimensions: a first request's peak memory / 2 GB", peak, 2000, "MB", most=1)
    erased = recuse.json("bench")["microseconds_alone"]
    show(f"{dim} dimensions: an erased list / an unerased one, in process", erased, plain, "µs", most=1.5)
    return took


def run(fresh: Fresh) -> None:
    narrow = measure(fresh, generated.DIM)
    for dim in (128, 1024):
        show(f"a first request, {dim} / {generated.DIM} dimensions", measure(fresh, dim), narrow, "s", most=10)
