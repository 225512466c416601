"""An audit from outside, on ML-1M: what attackers learn of gender on each channel, and what the erasure costs.

The service is given neither each user's last rating nor the gender of half of the users. Those users are attacked.
"""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Any

import attackers
import datasets
from figures import Fresh
from service import Recuse, Server

# The methods' settings were chosen on seeds from 100 up.
SEEDS = range(5, 10)
MODELS = ["recency", "lightgcn"]
PROBED_ITEMS = 500

Figures = dict[str, float]


def observe(server: Server, split: datasets.Split, hidden: Any) -> Figures:
    users = list(hidden.index)
    popular = list(split.train.item_id.value_counts().index[:PROBED_ITEMS])
    vectors = [server.call("GET", f"users/{user}/embedding")["vector"] for user in users]
    allowed = datasets.lists(server, users, k=PROBED_ITEMS, allow=popular)
    return {
        "AUC on vectors": attackers.on_vectors(vectors, hidden),
        "AUC on the top 10": attackers.on_items(datasets.lists(server, users, k=10), hidden),
        "AUC on the top 100": attackers.on_items(datasets.lists(server, users, k=100), hidden),
        "AUC on the probe": attackers.on_items((set(popular) - set(items) for items in allowed), hidden),
        "NDCG@10": datasets.served_ndcg(server, split),
    }


def trial(recuse: Recuse, split: datasets.Split, genders: Any, model: str, seed: int) -> tuple[Figures, Figures]:
    """The figures before and after."""
    hidden = genders.sample(frac=0.5, random_state=seed)
    split.train.to_csv(recuse.folder / "interactions.csv", index=False)
    genders.drop(hidden.index).to_csv(recuse.folder / "users.csv")
    recuse.run("import .")
    recuse.run(f"train --model {model} --seed {seed}")

    with recuse.serving() as server:
        before = observe(server, split, hidden)
        server.unlearn(attribute="gender")
        return before, observe(server, split, hidden)


def spread(values: list[float]) -> str:
    return f"{fmean(values):.3f} ({min(values):.3f} to {max(values):.3f})"


def run(fresh: Fresh, ml_1m: Path) -> None:
    split = datasets.leave_last_out(datasets.ml_1m(ml_1m))
    genders = datasets.ml_1m_genders(ml_1m)
    for model in MODELS:
        trials = [trial(fresh("SQLite"), split, genders, model, seed) for seed in SEEDS]
        print(f"{model}, gender erased: the mean and the range over seeds {SEEDS[0]} to {SEEDS[-1]}")
        for name in trials[0][0]:
            before, after = ([figures[name] for figures in side] for side in zip(*trials, strict=True))
            print(f"  {name:20} {spread(before)} -> {spread(after)}")
        kept = [after["NDCG@10"] / before["NDCG@10"] for before, after in trials]
        print(f"  {'NDCG@10 kept':20} {spread(kept)}", flush=True)
