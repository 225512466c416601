"""The models that follow clicks, beside `mf`, `implicit`'s ALS and EASE, all on one split of each data set."""

from __future__ import annotations

import resource
from collections.abc import Callable
from pathlib import Path
from typing import Any

import datasets
import peers
from figures import Fresh, show
from service import Recuse

# The models' settings were chosen on seeds from 100 up.
SEED = 5
MODELS = ["mf", "recency", "sasrec", "elsa"]
BESIDE_ML_1M: dict[str, Callable[[Path], Any]] = {
    "amazon-grocery-2014": datasets.amazon_grocery,
    "lfm2b-subset": datasets.lfm2b_subset,
}


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def own(recuse: Recuse, split: datasets.Split, flags: str) -> tuple[str, float]:
    """Prints NDCG@10 over HTTP. Returns the model's name, and the training's CPU seconds."""
    start = children_cpu_seconds()
    model = recuse.json(f"train {flags} --seed {SEED}")["model"]
    seconds = children_cpu_seconds() - start
    with recuse.serving() as server:
        ndcg = datasets.served_ndcg(server, split)
    print(f"  {model:8} {ndcg:.4f}  in {seconds:.0f} CPU seconds{'' if flags else ', by default'}", flush=True)
    return model, seconds


def compare(recuse: Recuse, name: str, table: Any) -> None:
    split = datasets.leave_last_out(table)
    split.train.to_csv(recuse.folder / "interactions.csv", index=False)
    recuse.run("import interactions.csv")

    print(f"{name}: NDCG@10 of each user's last item")
    for peer, rank in (("ALS", peers.als), ("EASE", peers.ease)):
        print(f"  {peer:8} {peers.ndcg(rank, split):.4f}", flush=True)
    seconds = dict([own(recuse, split, "")])
    seconds |= [own(recuse, split, f"--model {model}") for model in MODELS if model not in seconds]
    show(f"{name}: training recency / mf", seconds["recency"], seconds["mf"], "CPU s", most=8)


def run(fresh: Fresh, ml_1m: Path) -> None:
    compare(fresh("SQLite"), "ml-1m", datasets.ml_1m(ml_1m))
    for name, read in BESIDE_ML_1M.items():
        folder = ml_1m.parent / name
        if folder.is_dir():
            compare(fresh("SQLite"), name, read(folder))
        else:
            print(f"{name}: skipped, since it is not beside the ML-1M folder")
