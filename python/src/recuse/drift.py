"""Tells vectors of another training from those that an eraser was fitted on."""

import numpy as np

from recuse.errors import RecuseError
from recuse.values import Floats

# Fewer different vectors than this could all be unusual ones.
MIN_VECTORS = 100
MAX_VECTORS = 2000
# In deviations, as in the service's metric `recuse_vector_drift`.
MAX_DISTANCE = 0.5


class DriftCheck:
    """It gathers vectors over calls, and judges each hundred or more. A verdict stands until the next."""

    def __init__(self, means: list[float], variances: list[float]) -> None:
        self._means = np.array(means)
        self._deviations = np.sqrt(variances)
        self._recent: dict[bytes, Floats] = {}
        self._distance = 0.0

    def check(self, vectors: Floats) -> None:
        step = len(vectors) // MAX_VECTORS + 1
        self._recent.update({vector.tobytes(): vector.copy() for vector in vectors[::step]})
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
        offsets = np.hypot(vectors.mean(axis=0) - self._means, vectors.std(axis=0) - self._deviations)
        return float(np.linalg.norm(offsets) / max(float(np.linalg.norm(self._deviations)), 1e-30))
