#!/usr/bin/env python3
"""Runs scikit-learn's version of the paper's attacker on an experiment's vectors, beside our own figures.

Needs scikit-learn, and the folder of `recuse experiment unlearning PATH --out FOLDER --save-vectors`.
It fails if a balanced accuracy differs by more than 0.03.
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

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
    gaps = []
    with (folder / "table-runs.csv").open() as file:
        for run in csv.DictReader(file):
            name = "_".join(run[column] for column in ("model", "method", "attribute", "seed"))
            ours, theirs = float(run["paper_bacc"]), balanced_accuracy(folder / "vectors" / f"{name}.csv")
            print(f"{name:32} ours {ours:.3f}  scikit-learn {theirs:.3f}", flush=True)
            gaps.append(abs(ours - theirs))
    print(f"{len(gaps)} runs; the largest gap is {max(gaps):.3f}")
    return max(gaps) <= TOLERANCE


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
