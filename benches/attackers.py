"""Attribute inference attacks from scikit-learn, which share no code with the service's own audit."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer, normalize, scale
from sklearn.svm import SVC

FOLDS = 3
# Of the sets of items, for the kernel attacker.
COMPONENTS = 32


def auc(attacker: Any, inputs: Any, labels: Any) -> float:
    """Cross-validated. An attacker who is reliably wrong has learnt something too, so 0.4 counts as 0.6."""
    found = float(cross_val_score(attacker, inputs, labels, cv=FOLDS, scoring="roc_auc").mean())
    return max(found, 1 - found)


def on_vectors(vectors: Any, labels: Any) -> float:
    attackers = [
        LogisticRegression(max_iter=1000),
        QuadraticDiscriminantAnalysis(reg_param=0.05),
        SVC(class_weight="balanced"),
        HistGradientBoostingClassifier(max_iter=50, random_state=0),
    ]
    return max(auc(attacker, scale(vectors), labels) for attacker in attackers)


def on_items(sets: Iterable[Iterable[str]], labels: Any) -> float:
    """The stronger of two attackers: one weighs each item, and one sees which items go together."""
    bags = MultiLabelBinarizer(sparse_output=True).fit_transform(sets).astype(np.float64)
    items_per_user = bags.nnz / len(labels)
    components = TruncatedSVD(COMPONENTS, random_state=0).fit_transform(normalize(bags))
    return max(
        auc(LogisticRegression(alpha=items_per_user, max_iter=1000), bags, labels),
        auc(SVC(class_weight="balanced"), scale(components), labels),
    )
