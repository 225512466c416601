#!/usr/bin/env python3
"""Records a small generated database of each store, and its answers, for the upgrade test.

Run it once for each release that changes what is stored, and never again for that folder:

    scripts/record_format.py target/release/recuse tests/formats/NUMBER
"""

from __future__ import annotations

import json
import sqlite3
import sys
import tempfile
from pathlib import Path

import with_postgres
from service import Recuse

PATHS = [
    *(f"users/{user}/{what}" for user in (*"123456", "new") for what in ("recommendations?k=3", "embedding")),
    "users/nobody/recommendations?k=3",
    "users/1/recommendations?k=3&where=price%3C5",
    "users/1/recommendations?k=3&where=tags=a&where=released%3C2025-01-01",
    "users/1/recommendations?k=3&at=2030-01-01",
    "users/visitor",
    "items/2",
    "items/late",
    "attributes",
    "models",
    "events",
    "unlearning-requests?status=withdrawn",
]


def fill(recuse: Recuse) -> str:
    """Stores one of every kind of thing, and returns the answers."""
    recuse.run("generate data --users 120 --items 30")
    recuse.run("import data --bins age=40")
    for line in ("--model ncf", "--dp-epsilon 3", "--model sasrec --dimensions 8", "--model recency --dimensions 16"):
        recuse.run(f"train {line}")
    with recuse.serving() as server:
        any_loss = {"min_ndcg_kept": 0}
        projected = server.unlearn(attribute="gender", users=["3"], method="leace", limits=any_loss)
        server.call("DELETE", f"unlearning-requests/{projected['id']}")
        server.unlearn(attribute="gender", users=["1", "2", "4"], params={"steps": 5}, limits=any_loss)
        server.unlearn(attribute="age", users=["1", "new"], method="dp", limits=any_loss, reason="generated")
        withdrawn = server.unlearn(attribute="gender", limits=any_loss)
        server.call("DELETE", f"unlearning-requests/{withdrawn['id']}")
        server.call("POST", "interactions", {"interactions": [{"user_id": "new", "item_id": "1"}]})
        server.call("POST", "interactions", {"interactions": [{"user_id": "3", "item_id": "1", "liked": False}]})
        objection = {"user_id": "5", "attribute": "gender", "received_at": "2024-01-31", "reference": "generated"}
        server.call("PUT", "objections/desk", {"objections": [objection]})
        server.call("PUT", "users/6/profiling", {"enabled": False})
        server.call("PUT", "items/2", {"hidden": True})
        properties = {"price": "3.50 EUR", "tags": ["a", "b"], "released": "2024-01-31"}
        server.call("POST", "items", {"items": [{"item_id": "late", "properties": properties}]})
        server.call("PUT", "settings", {"events": {"view": {"weight": 0.2, "hides": False}}})
        views = [{"user_id": user, "item_id": "3", "event": "view"} for user in ("2", "visitor")]
        server.call("POST", "interactions", {"interactions": views})
        server.call("POST", "users/1/merge", {"from": "visitor"})
        server.call("DELETE", "users/4")
        server.call("DELETE", "users/2/interactions/3")
        server.call("PUT", "users/2/attributes", {"age": None})
        server.call("POST", "tallies")
        rollout = server.call("POST", "rollouts?wait=600", {"share": 0.5, "erase": "gender"})
        server.call("DELETE", f"rollouts/{rollout['id']}")
        answers = (f'"/v1/{path}": {json.dumps(server.call("GET", path, expect_success=False))}' for path in PATHS)
        return "{\n" + ",\n".join(answers) + "\n}\n"


def main(binary: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        (folder / "sqlite.json").write_text(fill(Recuse(binary, Path(scratch))))
        sqlite3.connect(Path(scratch) / "recuse.db").execute("VACUUM INTO ?", [str(folder / "sqlite.backup")])
    with tempfile.TemporaryDirectory() as scratch, with_postgres.running() as postgres:
        url = f"{postgres.url}/postgres"
        (folder / "postgres.json").write_text(fill(Recuse(binary, Path(scratch), url)))
        postgres.run(f"pg_dump --format=custom --file=backup --dbname={url}")
        (folder / "postgres.backup").write_bytes((postgres.folder / "backup").read_bytes())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
