"""Erasure without a network call, from the folder of `recuse export --eraser` or `recuse audit --out`."""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from recuse.drift import DriftCheck
from recuse.errors import RecuseError
from recuse.graph import Graph
from recuse.values import Floats, Id, id_text, matrix, owners

FORMAT_VERSION = 1
TOLERANCE = 1e-4


class Eraser:
    """It knows the requests as of `revision`, so load a new export after each one. Threads can share it.

    It raises `wrong_vectors` for vectors that are clearly not of the model it was fitted for, unless `check` is off.
    """

    def __init__(self, folder: str | os.PathLike[str], *, check: bool = True) -> None:
        manifest = json.loads(Path(folder, "manifest.json").read_bytes())
        if manifest.get("format_version") != FORMAT_VERSION or "graphs" not in manifest:
            raise RecuseError("invalid_export", f"{folder} holds no eraser of format {FORMAT_VERSION}")

        self.revision: int | None = manifest["revision"]
        self.model_version: int | None = manifest["model_version"]
        self.dimensions: int = manifest["dimensions"]
        self._everyone: str = manifest["everyone"]
        self._rules: dict[str, str] = {user: rule for rule, users in manifest["users"].items() for user in users}
        self._graphs = {name: load_graph(Path(folder), manifest, name) for name in manifest["graphs"]}
        fit = next((entry for entry in manifest["graphs"].values() if "fitted_on" in entry), None)
        self._drift = DriftCheck(**fit["fitted_on"], main_axes=fit["main_axes"]) if check and fit else None

    def rule(self, user_id: Id | None) -> str:
        """`unchanged`, `popular`, or the name of the ONNX file that this user's vectors go through."""
        if user_id is None:
            return self._everyone
        digest = hashlib.sha256(id_text(user_id).encode()).hexdigest()[:32]
        return self._rules.get(digest, self._everyone)

    def erase(self, vector: ArrayLike, user_id: Id | None) -> Floats | None:
        """`None` means that the user must get the popular list, and `vector` must not be used."""
        return self.erase_many([np.asarray(vector)], [user_id])[0]

    def erase_many(self, vectors: ArrayLike, user_ids: Iterable[Id | None]) -> list[Floats | None]:
        erased = matrix(vectors).copy()
        if erased.shape[1] != self.dimensions:
            raise ValueError(f"the eraser is for {self.dimensions} dimensions, not {erased.shape[1]}")

        users = owners(user_ids, len(erased))
        if self._drift:
            self._drift.check(erased, users)

        rules = [self.rule(user) for user in users]
        for name in set(rules) - {"unchanged", "popular"}:
            rows = [row for row, rule in enumerate(rules) if rule == name]
            erased[rows] = self._graphs[name](erased[rows])
        return [None if rule == "popular" else vector for rule, vector in zip(rules, erased, strict=True)]


def load_graph(folder: Path, manifest: dict[str, Any], name: str) -> Graph:
    entry = manifest["graphs"][name]
    file = folder / entry["json"]
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest["files"][file.name]:
        raise RecuseError("invalid_export", f"{file} does not match its checksum; it is damaged, or being replaced")

    graph = Graph(json.loads(content))
    inputs, outputs = (matrix([test[side] for test in entry["test_vectors"]]) for side in ("input", "output"))
    if not np.allclose(graph(inputs), outputs, rtol=0, atol=TOLERANCE * max(1, np.abs(outputs).max())):
        raise RecuseError("invalid_export", f"{file} does not give the manifest's test vectors")
    return graph
