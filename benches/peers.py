"""Two strong recommenders that ignore the order of a history. Each maps a 0/1 matrix to a function that scores rows."""

from __future__ import annotations

from collections.abc import Callable
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import datasets

Scorer = Callable[[list[int]], Any]

# As many as `recency` has.
FACTORS = 64
# Each peer gets the best of these on the test items themselves, which flatters it.
ALS_CONFIDENCES = [1.0, 10.0]
EASE_PENALTIES = [50.0, 500.0]
USERS_PER_BLOCK = 1000


def als(matrix: Any) -> list[Scorer]:
    def fit(confidence: float) -> Scorer:
        with threadpool_limits(1, "blas"):
            model = AlternatingLeastSquares(FACTORS, regularization=10, alpha=confidence, random_state=0)
            model.fit(matrix, show_progress=False)
        return lambda rows: model.user_factors[rows] @ model.item_factors.T

    return [fit(confidence) for confidence in ALS_CONFIDENCES]


def ease(matrix: Any) -> list[Scorer]:
    """Steck 2019: a ridge regression of each item on all the others."""
    gram = (matrix.T @ matrix).toarray()

    def fit(penalty: float) -> Scorer:
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=np.float32))
        weights = inverse / -np.diag(inverse)
        np.fill_diagonal(weights, 0)
        return lambda rows: matrix[rows] @ weights

    return [fit(penalty) for penalty in EASE_PENALTIES]


def ndcg(peer: Callable[[Any], list[Scorer]], split: datasets.Split) -> float:
    rows, users = pd.factorize(split.train.user_id)
    columns, items = pd.factorize(split.train.item_id)
    matrix = csr_matrix((np.ones(len(rows), np.float32), (rows, columns))).sign()

    def tops(score: Scorer) -> list[list[str]]:
        found = []
        for block in map(list, batched(range(len(users)), USERS_PER_BLOCK)):
            scores = np.where(matrix[block].toarray() > 0, -np.inf, score(block))
            found += [list(items[top]) for top in np.argsort(-scores, axis=1)[:, :10]]
        return found

    return max(datasets.ndcg(tops(score), [split.test[user] for user in users]) for score in peer(matrix))
