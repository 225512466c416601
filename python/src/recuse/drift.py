"""Tells vectors of another training from those that an eraser was fitted on."""

import numpy as np

from recuse.errors import RecuseError
from recuse.values import Floats

# Fewer users than this could all be unusual ones.
MIN_VECTORS = 200
MAX_VECTORS = 2000
# In deviations, as in the service's metric `recuse_vector_drift`.
MAX_DISTANCE = 0.5
# No single value counts as further from its mean than this many deviations.
MAX_REACH = 6


class DriftCheck:
    """It gathers vectors over calls, and judges them when there are enough. A verdict stands until the next."""

    def __init__(self, means: list[float], variances: list[float]) -> None:
        self._means = np.array(means)
        self._deviations = np.sqrt(variances)
        self._recent: dict[str | bytes, Floats] = {}
        self._distance = 0.0

    def check(self, vectors: Floats, users: list[str | None]) -> None:
        step = len(vectors) // MAX_VECTORS + 1
        rows = zip(users[::step], vectors[::step], strict=True)
        self._recent.update({user or vector.tobytes(): vector.copy() for user, vector in rows})
        recent = list(self._recent.values())
        if len(recent) >= MIN_VECTORS:
            self._recent = {}
            self._distance = self._distance_of(np.array(recent, np.float64))
        if self._distance > MAX_DISTANCE:
            raise RecuseError(
                "wrong_vectors",
                f"these vectors lie {self._distance:.1f} deviations from those that the eraser was fitted on, "
                "so it would not erase them; fit one for each training of your model",
            )

    def _distance_of(self, vectors: np.ndarray) -> float:
        """Only what both halves of the vectors agree on counts, so that a few unusual ones do not."""
        reach = MAX_REACH * self._deviations
        offsets = np.clip(vectors - self._means, -reach, reach)
        first, second = (
            np.r_[half.mean(axis=0), half.std(axis=0) - self._deviations] for half in (offsets[::2], offsets[1::2])
        )
        agreed = np.where(first * second > 0, np.minimum(abs(first), abs(second)), 0)
        return float(np.linalg.norm(agreed) / max(float(np.linalg.norm(self._deviations)), 1e-30))
