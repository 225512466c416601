"""`POST /v1/erase` beside erased lists of the same model: ML-1M's `mf`, with gender erased for everyone."""

from __future__ import annotations

from pathlib import Path
from statistics import median

from figures import STORES, Fresh, show
from load import LIST, wrk, wrk_posting

BATCH = 1000


def run(fresh: Fresh, ml_1m: Path) -> None:
    for store in STORES:
        recuse = fresh(store)
        recuse.run("import", ml_1m)
        recuse.run("train --model mf")
        with recuse.serving() as server:
            users = map(str, range(1, BATCH + 1))
            rows = [
                {"user_id": user, "vector": server.call("GET", f"users/{user}/embedding")["vector"]} for user in users
            ]
            server.unlearn(attribute="gender")

            url = f"{server.url}/v1/erase"
            rounds = [
                (
                    wrk(server.url, LIST),
                    wrk_posting(url, {"model_version": 1, "rows": rows[:1]}),
                    wrk_posting(url, {"model_version": 1, "rows": rows}, connections=8) * BATCH,
                )
                for _ in range(3)
            ]
        lists, alone, batched = map(median, zip(*rounds, strict=True))
        show(f"{store}: single vectors erased / erased lists", alone, lists, "/s", least=1)
        show(f"{store}: vectors erased in batches of 1,000 / erased lists", batched, lists, "/s", least=20)
