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
# The main axes tell nothing unless they hold this much more of the variance than any axes would.
MIN_CONCENTRATION = 0.15


class DriftCheck:
    """It gathers vectors over calls, and judges them when there are enough. A verdict stands until the next."""

    def __init__(self, means: list[float], variances: list[float], main_axes: list[list[float]]) -> None:
        self._means = np.array(means)
        self._deviations = np.sqrt(variances)
        self._main_axes = np.reshape(main_axes, (-1, len(means)))
        self._recent: dict[str | bytes, Floats] = {}
        self._is_foreign = False

    def check(self, vectors: Floats, users: list[str | None]) -> None:
        step = len(vectors) // MAX_VECTORS + 1
        rows = zip(users[::step], vectors[::step], strict=True)
        self._recent.update({user or vector.tobytes(): vector.copy() for user, vector in rows})
        recent = list(self._recent.values())
        if len(recent) >= MIN_VECTORS:
            self._recent = {}
            reach = MAX_REACH * self._deviations
            offsets = np.clip(np.array(recent) - self._means, -reach, reach)
            self._is_foreign = self._lie_elsewhere(offsets) or self._are_turned(offsets)
        if self._is_foreign:
            raise RecuseError(
                "wrong_vectors",
                "these vectors are unlike those that the eraser was fitted on, so it would not erase them; "
                "fit one for each training of your model",
            )

    def _lie_elsewhere(self, offsets: np.ndarray) -> bool:
        """Only what both halves of the vectors agree on counts, so that a few unusual ones do not."""
        first, second = (
            np.r_[half.mean(axis=0), half.std(axis=0) - self._deviations] for half in (offsets[::2], offsets[1::2])
        )
        agreed = np.where(first * second > 0, np.minimum(abs(first), abs(second)), 0)
        return bool(np.linalg.norm(agreed) > MAX_DISTANCE * np.linalg.norm(self._deviations))

    def _are_turned(self, offsets: np.ndarray) -> bool:
        """Another training spreads its vectors along other axes, so the fit's main ones hold no more than any would."""
        if not self._main_axes.size or not offsets.any():
            return False
        lengths = np.linalg.norm(self._main_axes, axis=1)
        in_fit = np.sum(lengths**2) / np.sum(self._deviations**2)
        by_chance = len(lengths) / len(self._means)
        found = np.sum((offsets @ self._main_axes.T / lengths) ** 2) / np.sum(offsets**2)
        return bool(in_fit - by_chance > MIN_CONCENTRATION and found < by_chance + (in_fit - by_chance) / 3)
