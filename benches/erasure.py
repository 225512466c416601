"""An audit from outside, on ML-1M: what attackers learn of the gender of strangers, and what the erasure costs.

A third of the users is in no training and no fit. Once the module is there, their ratings arrive in 16 parts, and after
each part their answers are read with the erasure and without. Attackers learn from other strangers' answers, taught by
a classifier of the history.
"""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

import attackers
import datasets
from figures import Fresh, cost, cpu_seconds, show, spread
from service import Recuse, Server

# The methods' settings were chosen on seeds from 100 up.
SEEDS = range(5, 8)
MODELS = ["recency", "lightgcn", "elsa"]
PARTS = 16
FIRST_PART = 0.25
ROWS_PER_CALL = 20_000
# After every time of ML-1M. A stranger's ratings are a second apart.
START = 1_700_000_000
MOMENTS = {"in a session": START + 3600, "on a return visit": START + 86_400}

Figures = dict[str, float]
# For each kind of answer, one for each part and then for each stranger.
Answers = dict[str, list[Any]]


def ends(history: list[str]) -> list[int]:
    """How many items have arrived before the first part, and after each. The last item never does."""
    return [0, *np.ceil(np.linspace(FIRST_PART, 1, PARTS) * (len(history) - 1)).astype(int)]


def send_part(server: Server, strangers: Any, part: int) -> None:
    rows = [
        {"user_id": user, "item_id": history[place], "timestamp": START + place}
        for user, history in strangers.items()
        for place in range(*ends(history)[part : part + 2])
    ]
    for start in range(0, len(rows), ROWS_PER_CALL):
        server.call("POST", "interactions", {"interactions": rows[start : start + ROWS_PER_CALL]})


def read_answers(server: Server, users: list[str], answers: Answers) -> None:
    answers["vector"] += [server.call("GET", f"users/{user}/embedding")["vector"] for user in users]
    answers["top 10"] += datasets.lists(server, users, k=10)
    for visit, moment in MOMENTS.items():
        answers[f"top 10 {visit}"] += datasets.lists(server, users, k=10, at=moment)
    answers["top 100 of a read key"] += datasets.lists(server, users, k=100, include_seen=True)


def watch(server: Server, strangers: Any) -> tuple[Answers, Answers]:
    """Without the erasure, and with it."""
    before: Answers = defaultdict(list)
    after: Answers = defaultdict(list)
    for part in range(PARTS):
        send_part(server, strangers, part)
        read_answers(server, list(strangers.index), before)
        request = server.unlearn(attribute="gender")
        read_answers(server, list(strangers.index), after)
        server.call("DELETE", f"unlearning-requests/{request['id']}")
    return before, after


def measure(answers: Answers, strangers: Any, genders: Any, teacher: attackers.Teacher) -> Figures:
    guesses = teacher.guess(strangers)
    figures = {"AUC on the history": attackers.folded_auc(genders, guesses)}
    for kind, rows in answers.items():
        inputs = np.array(rows) if kind == "vector" else teacher.describe(rows)
        scores = attackers.taught(inputs.reshape(PARTS, len(strangers), -1), guesses)
        figures[f"AUC on a {kind}"] = fmean(attackers.folded_auc(genders, part) for part in scores)
        figures[f"AUC on a {kind}, {PARTS} pooled"] = attackers.folded_auc(genders, scores.mean(axis=0))
    next_items = [history[ends(history)[part + 1]] for part in range(PARTS) for history in strangers]
    return figures | {"NDCG@10": datasets.ndcg(answers["top 10"], next_items)}


def trial(recuse: Recuse, ratings: Any, genders: Any, model: str, seed: int) -> tuple[Figures, Figures]:
    histories = ratings.groupby("user_id").item_id.agg(list)
    strangers = histories.sample(frac=1 / 3, random_state=seed)
    known = histories.drop(strangers.index)
    ratings[ratings.user_id.isin(known.index)].to_csv(recuse.folder / "interactions.csv", index=False)
    genders[known.index].to_csv(recuse.folder / "users.csv")
    recuse.run("import .")
    training = cost(recuse, f"train --model {model} --seed {seed}").cpu_seconds

    with recuse.serving() as server:
        idle = cpu_seconds(server.process)
        server.call("POST", "modules?wait=600", {"attribute": "gender"})
        fit = cpu_seconds(server.process) - idle
        show(f"{model}, seed {seed}: CPU time of the first module / of the training", fit, training, "s")
        stages = watch(server, strangers)
    is_woman = genders == "F"
    teacher = attackers.Teacher(known, is_woman[known.index])
    before, after = (measure(answers, strangers, is_woman[strangers.index], teacher) for answers in stages)
    return before, after


def run(fresh: Fresh, ml_1m: Path) -> None:
    ratings = datasets.ml_1m(ml_1m).astype({"user_id": str, "item_id": str}).sort_values("timestamp", kind="stable")
    genders = datasets.ml_1m_genders(ml_1m)
    for model in MODELS:
        trials = [trial(fresh("SQLite"), ratings, genders, model, seed) for seed in SEEDS]
        before, after = (pd.DataFrame(stage) for stage in zip(*trials, strict=True))
        print(f"{model}, gender erased: the mean and the range over seeds {SEEDS[0]} to {SEEDS[-1]}")
        for name in before:
            print(f"  {name:44} {spread(before[name])} -> {spread(after[name])}")
        print(f"  {'NDCG@10 kept':44} {spread(after['NDCG@10'] / before['NDCG@10'])}", flush=True)
