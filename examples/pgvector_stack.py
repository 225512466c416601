"""Your own model and your own index, with each query vector erased on the way.

    recuse generate data && recuse import data
    recuse serve &
    python examples/pgvector_stack.py data/interactions.csv postgres://localhost/shop

It needs torch, pandas, psycopg, the `recuse` package, and a PostgreSQL with pgvector, in which it replaces the table
`example_items`.
"""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psycopg

import recuse
import two_tower

# The samples are each user's vectors after these shares of their history.
EARLIER = [0.25, 0.5, 0.75]


class Shop:
    def __init__(self, interactions: Path, database: Any, client: recuse.Client) -> None:
        table = pd.read_csv(interactions, dtype={"user_id": str, "item_id": str}).sort_values("timestamp")
        table["row"], self.item_ids = pd.factorize(table.item_id)
        self.histories: dict[str, list[int]] = table.groupby("user_id").row.agg(list).to_dict()
        self.database = database
        self.client = client

        self.model = two_tower.train(list(self.histories.values()), len(self.item_ids))
        self.build_index()
        self.model_version = self.register()

    def build_index(self) -> None:
        self.database.execute("CREATE EXTENSION IF NOT EXISTS vector")
        self.database.execute("DROP TABLE IF EXISTS example_items")
        self.database.execute(f"CREATE TABLE example_items (id text, embedding vector({two_tower.DIMENSIONS}))")
        rows = zip(self.item_ids, map(str, self.model.items.weight.tolist()), strict=True)
        self.database.cursor().executemany("INSERT INTO example_items VALUES (%s, %s)", list(rows))
        self.database.execute("CREATE INDEX ON example_items USING hnsw (embedding vector_ip_ops)")
        # The first goes on searching when seen items are filtered out. The second is only for so few items.
        self.database.execute("SET hnsw.iterative_scan = strict_order")
        self.database.execute("SET enable_seqscan = off")

    def register(self) -> int:
        """Gives recuse vectors like those that it will be sent. Every attribute in force is refitted for them."""
        users = list(self.histories)
        histories = list(self.histories.values())
        earlier = [history[: max(1, int(len(history) * share))] for history in histories for share in EARLIER]
        with tempfile.TemporaryDirectory() as folder:
            np.savez(
                f"{folder}/model.npz",
                user_ids=np.array(users, str),
                user_factors=self.model(histories),
                item_ids=np.array(self.item_ids, str),
                item_factors=self.model.items.weight,
            )
            np.savez(f"{folder}/samples.npz", user_ids=np.repeat(users, len(EARLIER)), samples=self.model(earlier))
            files = [f"--user-vectors={folder}/model.npz", f"--item-vectors={folder}/model.npz"]
            said = subprocess.check_output(
                ["recuse", "import-model", *files, f"--samples={folder}/samples.npz", "--json"]
            )
        return int(json.loads(said)["version"])

    def recommend(self, user: str, k: int = 10) -> list[str]:
        history = self.histories[user]
        vector = self.client.erase(self.model([history])[0], user, model_version=self.model_version)
        if vector is None:
            return [one["item_id"] for one in self.client.recommend(user, k=k)["items"]]

        query = "SELECT id FROM example_items WHERE id <> ALL(%s) ORDER BY embedding <#> %s::vector LIMIT %s"
        seen = list(self.item_ids[history])
        return [item for (item,) in self.database.execute(query, [seen, str(vector.tolist()), k])]


def main(interactions: Path, postgres_url: str, recuse_url: str = "http://localhost:8080") -> dict[str, list[str]]:
    with psycopg.connect(postgres_url, autocommit=True) as database, recuse.Client(recuse_url) as client:
        shop = Shop(interactions, database, client)
        user = next(iter(shop.histories))
        lists = {"before": shop.recommend(user)}

        request = client.unlearn("gender", [user], limits={"min_ndcg_kept": 0.7})
        lists["after the objection"] = shop.recommend(user)

        client.withdraw(request["id"])
        lists["after the withdrawal"] = shop.recommend(user)
    for when, items in lists.items():
        print(f"{when:22}", *items)
    return lists


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), *sys.argv[2:])
