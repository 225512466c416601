#!/usr/bin/env python3
"""Runs scikit-learn's version of the paper's attacker on an experiment's vectors, beside our own figures.

Needs scikit-learn, and the folder of `recuse experiment unlearning PATH --out FOLDER --save-vectors`.

scikit-learn's balanced accuracy on the same vectors moves with its seed, which sets the folds, the first weights and
the batches, and it can move by more than the tolerance. So each run is held against the range of scikit-learn's
figures over eight seeds. The script fails if any run lies more than 0.03 outside that range. Further seeds can only
widen the range, so a run that is within 0.03 of the first seed's figure needs no others.
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neural_network import MLPClassifier

TOLERANCE = 0.03
SEEDS = 8
FOLDS = 5


def balanced_accuracy(path: Path, seed: int) -> float:
    with path.open() as file:
        rows = [[float(cell) for cell in row] for row in csv.reader(file)]
    classes = [int(row[0]) for row in rows]
    vectors = [row[1:] for row in rows]

    attacker = MLPClassifier(hidden_layer_sizes=(100,), alpha=1.0, max_iter=500, random_state=seed)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    return float(cross_val_score(attacker, vectors, classes, cv=folds, scoring="balanced_accuracy").mean())


def distance_to_range(ours: float, theirs: list[float]) -> float:
    return max(min(theirs) - ours, ours - max(theirs), 0.0)


def compare(name: str, ours: float, path: Path) -> bool:
    """Prints one run, and returns whether it is within the bound."""
    theirs = [balanced_accuracy(path, 0)]
    line = f"{name:32} ours {ours:.3f}  scikit-learn {theirs[0]:.3f}"
    if distance_to_range(ours, theirs) > TOLERANCE:
        theirs += [balanced_accuracy(path, seed) for seed in range(1, SEEDS)]
        line += f", and {min(theirs):.3f} to {max(theirs):.3f} over {SEEDS} seeds"

    is_within = distance_to_range(ours, theirs) <= TOLERANCE
    print(line if is_within else f"{line}  TOO FAR", flush=True)
    return is_within


def main(folder: Path) -> bool:
    verdicts = []
    with (folder / "table-runs.csv").open() as file:
        for run in csv.DictReader(file):
            name = "_".join(run[column] for column in ("model", "method", "attribute", "seed"))
            verdicts.append(compare(name, float(run["paper_bacc"]), folder / "vectors" / f"{name}.csv"))
    print(f"{sum(verdicts)} of {len(verdicts)} runs are within {TOLERANCE} of scikit-learn's range")
    return bool(verdicts) and all(verdicts)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
