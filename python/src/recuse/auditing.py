"""`recuse audit`, on arrays."""

import csv
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Set
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from recuse.errors import RecuseError
from recuse.records import Audit, Method
from recuse.values import Id, id_text, matrix


def audit(
    vectors: ArrayLike,
    labels: Iterable[object],
    *,
    attribute: str = "attribute",
    method: Method = "pau",
    strength: float | None = None,
    item_vectors: ArrayLike | None = None,
    interactions: Iterable[tuple[Id, Id]] | None = None,
    holdout: Iterable[tuple[Id, Id]] | None = None,
    samples: Iterable[ArrayLike] = (),
    out: str | os.PathLike[str] | None = None,
    binary: str | os.PathLike[str] | None = None,
) -> Audit:
    """Measures what `vectors` give away of `labels`, before and after erasure. A label of None or NaN is unknown.

    `interactions` are pairs of a row of `vectors` and a row of `item_vectors`, oldest first. They add the attacks on
    lists, the exposure, and NDCG, which is measured on the pairs in `holdout` if the model was not trained on those.
    Each of `samples` is shaped like `vectors`, and has the same users at another time.
    `out` is a folder for an HTML page and for the eraser, which `Eraser` loads.
    It runs `binary`, or else the one that `RECUSE_BIN` names, or else the `recuse` on the PATH.
    """
    users = matrix(vectors)
    cells = label_cells(labels)
    if len(cells) != len(users):
        raise ValueError(f"there are {len(users)} vectors and {len(cells)} labels")
    if (item_vectors is None) != (interactions is None):
        raise ValueError("pass both item_vectors and interactions, or neither")
    if holdout is not None and interactions is None:
        raise ValueError("a holdout needs item_vectors and interactions")
    earlier = [matrix(sample) for sample in samples]
    if any(sample.shape != users.shape for sample in earlier):
        raise ValueError(f"each of samples must have the shape of vectors, {users.shape}")

    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        flags = {
            "user-vectors": write_vectors(folder / "users.npy", users),
            "users": write_table(folder / "labels.csv", ("user_id", attribute), enumerate(cells)),
            "attribute": attribute,
            "method": method,
            "strength": strength,
            "out": out,
        }
        if item_vectors is not None and interactions is not None:
            flags["item-vectors"] = write_vectors(folder / "items.npy", item_vectors)
            flags["interactions"] = write_pairs(folder / "interactions.csv", interactions)
        if holdout is not None:
            flags["holdout"] = write_pairs(folder / "holdout.csv", holdout)
        words = [f"--{name}={value}" for name, value in flags.items() if value is not None]
        words += [f"--samples={write_vectors(folder / f'{at}.npy', sample)}" for at, sample in enumerate(earlier)]
        return run(binary, [*words, "--keep-na"])


def label_cells(labels: Iterable[object]) -> list[str]:
    """One for each row. A mapping goes by its keys, which must be the row numbers."""
    if isinstance(labels, Mapping):
        if set(labels) != set(range(len(labels))):
            raise ValueError("the keys of a mapping of labels must be the row numbers of the vectors")
        labels = [labels[row] for row in range(len(labels))]
    if isinstance(labels, str | Set):
        raise TypeError("expected one label for each vector, in their order")
    column = np.asarray(labels if hasattr(labels, "shape") else list(labels), dtype=object)
    if column.shape[1:] not in ((), (1,)):
        raise ValueError(f"expected one label for each vector, and found the shape {column.shape}")
    return ["" if is_unknown(label) else str(label) for label in column.ravel()]


def is_unknown(label: object) -> bool:
    """NaN, and pandas's NA and NaT, are known by how they print. A string is always a label."""
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>", "NaT"))


def write_vectors(path: Path, vectors: ArrayLike) -> Path:
    rows = matrix(vectors)
    np.save(path, rows)
    np.savetxt(path.with_suffix(".ids.txt"), np.arange(len(rows)), fmt="%d")
    return path


def write_pairs(path: Path, pairs: Iterable[tuple[Id, Id]]) -> Path:
    return write_table(path, ("user_id", "item_id"), ((id_text(user), id_text(item)) for user, item in pairs))


def write_table(path: Path, header: tuple[str, str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def run(binary: str | os.PathLike[str] | None, flags: list[str]) -> Audit:
    program = shutil.which(binary or os.environ.get("RECUSE_BIN") or "recuse")
    if program is None:
        raise RecuseError("audit_failed", "the recuse binary is not on the PATH; install it, or set RECUSE_BIN")
    done = subprocess.run([program, "audit", "--json", *flags], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RecuseError("audit_failed", done.stderr.strip().removeprefix("error: "))
    found: Audit = json.loads(done.stdout)
    return found
