#!/usr/bin/env python3
"""Runs scikit-learn's version of the paper's attacker on an experiment's vectors, beside our own figures.

Needs scikit-learn, and the folder of `recuse experiment unlearning PATH --out FOLDER --save-vectors`.
The two draw other folds, so it compares the table's figures, which are means over the seeds.
It fails if one differs by more than 0.03.
"""

from __future__ import annotations

import csv
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier

TOLERANCE = 0.03


def balanced_accuracy(path: Path) -> float:
    with path.open() as file:
        rows = [[float(cell) for cell in row] for row in csv.reader(file)]
    attacker = MLPClassifier(hidden_layer_sizes=(100,), alpha=1.0, max_iter=500, random_state=0)
    vectors, classes = [row[1:] for row in rows], [int(row[0]) for row in rows]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return float(cross_val_score(attacker, vectors, classes, cv=folds, scoring="balanced_accuracy").mean())


def main(folder: Path) -> bool:
    gaps = defaultdict(list)
    with (folder / "table-runs.csv").open() as file:
        for run in csv.DictReader(file):
            row = "_".join(run[column] for column in ("model", "method", "attribute"))
            name = f"{row}_{run['seed']}"
            ours, theirs = float(run["paper_bacc"]), balanced_accuracy(folder / "vectors" / f"{name}.csv")
            print(f"{name:32} ours {ours:.3f}  scikit-learn {theirs:.3f}", flush=True)
            gaps[row].append(ours - theirs)
    largest = max(abs(mean(row)) for row in gaps.values())
    single = max(abs(gap) for row in gaps.values() for gap in row)
    print(f"The largest gap is {largest:.3f} among {len(gaps)} means, and {single:.3f} among single runs.")
    return largest <= TOLERANCE


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
