"""On one thread: a top 10 without the seen items, beside `implicit` and FAISS on the same erased vectors."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable
from typing import Any

import faiss
import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import generated
from figures import Fresh, seconds, show

USERS, HISTORY, BATCH = 1000, 160, 1000
# Items, and their dimensions.
SIZES = [(3416, 32), (100_000, 32), (1_000_000, 32), (100_000, 128), (20_000, 1024)]


def microseconds(work: Callable[[int], object]) -> float:
    start = time.perf_counter()
    for calls in itertools.count(1):
        work(calls % USERS)
        if (elapsed := time.perf_counter() - start) > 2:
            break
    return elapsed / calls * 1e6


def with_faiss(users: Any, items: Any) -> tuple[float, float]:
    """Its exact index, alone and in a batch. It leaves no seen item out, which flatters it."""
    faiss.omp_set_num_threads(1)
    index = faiss.IndexFlatIP(items.shape[1])
    index.add(items)
    alone = microseconds(lambda user: index.search(users[user : user + 1], 10))
    return alone, microseconds(lambda _: index.search(users[:BATCH], 10)) / BATCH


def compare(fresh: Fresh, items: int, dim: int) -> None:
    recuse = fresh("SQLite")
    generated.write(recuse.folder, USERS, items, HISTORY, dim)
    recuse.run("import .")
    recuse.run(generated.IMPORT_MODEL)
    with recuse.serving() as server:
        server.unlearn(**generated.GENDER)
        served = [server.items(user) for user in range(20)]
    recuse.run("export --user-vectors served.npy")

    model = AlternatingLeastSquares(factors=dim, num_threads=1)
    model.user_factors = np.load(recuse.folder / "served.npy")
    model.item_factors = np.load(recuse.folder / "model.npz")["item_factors"]
    table = pd.read_csv(recuse.folder / "interactions.csv")
    seen = csr_matrix((np.ones(len(table), np.float32), (table.user_id, table.item_id)), (USERS, items))
    # Sliced beforehand, so that SciPy's time is not counted against `implicit`.
    rows = [seen[user] for user in range(USERS)]
    if served != [[str(item) for item in model.recommend(user, rows[user])[0]] for user in range(20)]:
        raise RuntimeError("the two do not give the same lists")

    alone = microseconds(lambda user: model.recommend(user, rows[user]))
    together = microseconds(lambda _: model.recommend(np.arange(BATCH), seen)) / BATCH
    ours = recuse.json("bench")
    of_faiss = with_faiss(model.user_factors, model.item_factors)
    size = f"{items:,} items of {dim}"
    print(f"{size}: implicit {alone:.0f} and {together:.0f} µs, FAISS {of_faiss[0]:.0f} and {of_faiss[1]:.0f} µs")
    show("  one user: the faster of those / recuse", min(alone, of_faiss[0]), ours["microseconds_alone"], "µs", least=3)
    in_batch = min(together, of_faiss[1])
    show("  in a batch: the faster of those / recuse", in_batch, ours["microseconds_in_batch"], "µs", least=1.5)
    if items == 1_000_000:
        memory = np.ones(1 << 27, np.int64)
        limit = memory.nbytes / min(seconds(memory.max) for _ in range(3)) / 1e9
        rate = items * dim / ours["microseconds_alone"] / 1e3
        show("bytes that one user's scan reads / one core's memory bandwidth", rate, limit, "GB/s")


def run(fresh: Fresh) -> None:
    with threadpool_limits(1):
        for items, dim in SIZES:
            compare(fresh, items, dim)
