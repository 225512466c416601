"""Attribute inference attacks from scikit-learn, which share no code with the service's own audit."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import normalize, scale

FOLDS = 3
# Of the histories, by which an attacker describes the items of a list.
COMPONENTS = 64


def folded_auc(labels: Any, scores: Any) -> float:
    """An attacker who is reliably wrong has learnt something too, so 0.4 counts as 0.6."""
    found = float(roc_auc_score(labels, scores))
    return max(found, 1 - found)


class Teacher:
    """A classifier of the history, as an outsider could train on a public data set."""

    def __init__(self, histories: Any, labels: Any) -> None:
        self.counter = CountVectorizer(analyzer=list)
        bags = normalize(self.counter.fit_transform(histories))
        self.classifier = LogisticRegression(C=2, max_iter=300).fit(bags, labels)
        tastes = TruncatedSVD(COMPONENTS, random_state=0).fit(bags).components_
        self.item_descriptions = np.vstack([tastes, self.classifier.coef_]).T

    def guess(self, histories: Any) -> Any:
        return self.classifier.predict_proba(normalize(self.counter.transform(histories)))[:, 1]

    def describe(self, lists: Any) -> Any:
        return self.counter.transform(lists) @ self.item_descriptions


def taught(answers: Any, guesses: Any) -> Any:
    """Scores each of `answers` (times x users x columns) by a network that learnt the other users' `guesses`."""
    times, users, columns = answers.shape
    network = MLPRegressor(hidden_layer_sizes=(128,), alpha=0.1, batch_size=256, max_iter=15, random_state=0)
    inputs, targets = scale(answers.reshape(-1, columns)).astype(np.float32), np.tile(scale(guesses), times)
    with warnings.catch_warnings(action="ignore"):
        scores = cross_val_predict(
            network, inputs, targets, cv=PredefinedSplit(np.tile(np.arange(users) % FOLDS, times))
        )
    return scores.reshape(times, users)
