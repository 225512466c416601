"""The models that follow clicks, beside `mf`, `implicit`'s ALS and EASE, all on one split of each data set."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import datasets
import peers
from figures import Fresh, baseline_of, cost, show, spread
from service import Recuse

# The models' settings were chosen on seeds from 100 up. Only the default model gets all three.
SEEDS = [5, 6, 7]
MODELS = ["mf", "recency", "sasrec", "elsa"]
# The default training's CPU time may be at most this multiple of the baseline's, where there is a target.
DATA_SETS = {"ml-1m": 2.5, "amazon-grocery-2014": 0, "lfm2b-subset": 0.2}
# The shares of the interactions that a capped training may read.
CAPS = [0.5, 0.25]


class Trial(NamedTuple):
    model: str
    ndcg: float
    cpu_seconds: float


def trial(recuse: Recuse, split: datasets.Split, flags: str = "", seed: int = SEEDS[0]) -> Trial:
    cpu_seconds = cost(recuse, f"train {flags} --seed {seed}").cpu_seconds
    with recuse.serving() as server:
        model = next(model["model"] for model in server.call("GET", "models")["items"] if model["active"])
        return Trial(model, datasets.served_ndcg(server, split), cpu_seconds)


def load(recuse: Recuse, split: datasets.Split) -> Recuse:
    split.train.to_csv(recuse.folder / "interactions.csv", index=False)
    recuse.run("import interactions.csv")
    return recuse


def defaults(fresh: Fresh, name: str, split: datasets.Split) -> str:
    """Returns the model that `train` chooses."""
    recuse = load(fresh("SQLite"), split)
    trials = [trial(recuse, split, seed=seed) for seed in SEEDS]
    models, ndcgs, seconds = zip(*trials, strict=True)
    print(f"  {models[0]:8} {spread(ndcgs)} in {fmean(seconds):.0f} CPU seconds, by default", flush=True)
    if other := baseline_of(fresh("SQLite")):
        theirs = trial(load(other, split), split)
        show("  its NDCG@10 / the baseline's", fmean(ndcgs), theirs.ndcg, "")
        show("  its training / the baseline's", fmean(seconds), theirs.cpu_seconds, "CPU s", most=DATA_SETS[name])
    for share in CAPS:
        capped = trial(recuse, split, f"--max-interactions {int(share * len(split.train))}")
        show(f"  NDCG@10 if it reads {share:.0%} of the interactions / all", capped.ndcg, trials[0].ndcg, "")
    return trials[0].model


def compare(fresh: Fresh, name: str, table: Any) -> None:
    split = datasets.leave_last_out(table)
    print(f"{name}: NDCG@10 of each user's last item")
    chosen = defaults(fresh, name, split)
    for peer, rank in (("ALS", peers.als), ("EASE", peers.ease)):
        print(f"  {peer:8} {peers.ndcg(rank, split):.3f}", flush=True)
    recuse = load(fresh("SQLite"), split)
    for model in MODELS:
        if model != chosen:
            found = trial(recuse, split, f"--model {model}")
            print(f"  {model:8} {found.ndcg:.3f} in {found.cpu_seconds:.0f} CPU seconds", flush=True)


def run(fresh: Fresh, ml_1m: Path) -> None:
    for name, table in datasets.found_beside(ml_1m, list(DATA_SETS)):
        compare(fresh, name, table)
