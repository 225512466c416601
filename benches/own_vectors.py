"""`POST /v1/erase` beside erased lists of the same model: ML-1M's `mf`, with gender erased for everyone."""

from __future__ import annotations

from pathlib import Path
from statistics import median

import numpy as np

from figures import STORES, Fresh, show
from load import LIST, wrk, wrk_posting
from recuse.values import to_base64

BATCH = 1000


def run(fresh: Fresh, ml_1m: Path) -> None:
    for store in STORES:
        recuse = fresh(store)
        recuse.run("import", ml_1m)
        recuse.run("train --model mf")
        with recuse.serving() as server:
            users = map(str, range(1, BATCH + 1))
            vectors = {user: server.call("GET", f"users/{user}/embedding")["vector"] for user in users}
            numbers = [{"user_id": user, "vector": vector} for user, vector in vectors.items()]
            encoded = [{"user_id": user, "vector": to_base64(np.array(vector))} for user, vector in vectors.items()]
            server.unlearn(attribute="gender")

            url = f"{server.url}/v1/erase"
            rounds = [
                (
                    wrk(server.url, LIST),
                    wrk_posting(url, {"model_version": 1, "rows": numbers[:1]}),
                    wrk_posting(url, {"model_version": 1, "rows": numbers}, connections=8) * BATCH,
                    wrk_posting(url, {"model_version": 1, "rows": encoded}, connections=8) * BATCH,
                )
                for _ in range(3)
            ]
        lists, alone, as_numbers, as_base64 = map(median, zip(*rounds, strict=True))
        show(f"{store}: single vectors erased / erased lists", alone, lists, "/s", least=1)
        show(f"{store}: vectors in batches of 1,000, as numbers / erased lists", as_numbers, lists, "/s", least=20)
        show(f"{store}: vectors in batches of 1,000, in base64 / erased lists", as_base64, lists, "/s", least=20)
