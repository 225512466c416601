"""Ids and vectors, checked once."""

import base64
import operator
from collections.abc import Iterable
from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

Id = str | SupportsIndex
Floats = NDArray[np.float32]
LITTLE_ENDIAN_FLOAT32 = "<f4"


def id_text(value: Id) -> str:
    """A float raises TypeError: `17850.0` is another user than `17850`, and would be covered by nothing."""
    return str(value) if isinstance(value, str) else str(operator.index(value))


def id_texts(values: Iterable[Id]) -> list[str]:
    if isinstance(values, str):
        raise TypeError("expected a list of ids, and found one string")
    return [id_text(value) for value in values]


def owners(user_ids: Iterable[Id | None], rows: int) -> list[str | None]:
    """One id for each row; `None` is an anonymous user."""
    if isinstance(user_ids, str):
        raise TypeError("expected a list of ids, and found one string")
    texts = [None if user is None else id_text(user) for user in user_ids]
    if len(texts) != rows:
        raise ValueError(f"there are {rows} vectors and {len(texts)} user ids")
    return texts


def matrix(vectors: ArrayLike) -> Floats:
    rows = np.asarray(vectors, dtype=np.float32)
    if rows.ndim != 2:
        raise ValueError(f"expected one vector in each row, and found the shape {rows.shape}")
    if not np.isfinite(rows).all():
        raise ValueError("a vector has a value that is not finite")
    return rows


def to_base64(vector: Floats) -> str:
    return base64.b64encode(vector.astype(LITTLE_ENDIAN_FLOAT32).tobytes()).decode()


def from_base64(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), LITTLE_ENDIAN_FLOAT32).astype(np.float32)
