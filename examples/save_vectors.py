"""Saves a model for `recuse import-model`. Each function returns that command's flags.

`users` and `items` are the ids, in the order of the model's rows.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np


def save_implicit(model: Any, users: Sequence[str], items: Sequence[str], folder: Path) -> list[str]:
    model.save(folder / "model.npz")
    (folder / "users.txt").write_text("\n".join(users), encoding="utf-8")
    (folder / "items.txt").write_text("\n".join(items), encoding="utf-8")
    vectors = [f"--user-vectors={folder}/model.npz", f"--item-vectors={folder}/model.npz"]
    return [*vectors, f"--user-ids={folder}/users.txt", f"--item-ids={folder}/items.txt"]


def save_cornac(model: Any, folder: Path) -> list[str]:
    """For BPR and the other models that have these three arrays."""
    ids: Any = {"user_ids": np.array(model.user_ids, dtype=str), "item_ids": np.array(model.item_ids, dtype=str)}
    arrays = {"user_factors": model.u_factors, "item_factors": model.i_factors, "item_biases": model.i_biases}
    np.savez(folder / "model.npz", **ids, **arrays)
    return [f"--{flag}={folder}/model.npz" for flag in ("user-vectors", "item-vectors", "item-biases")]


def save_pytorch(model: Any, users: Sequence[str], items: Sequence[str], folder: Path) -> list[str]:
    """For a model with the embeddings `users` and `items`, and a `head(users, items)` that scores pairs of rows."""
    import torch
    from safetensors.torch import save_file

    tables = {"users": model.users.weight.detach().cpu(), "items": model.items.weight.detach().cpu()}
    save_file(tables, folder / "model.safetensors")
    (folder / "users.txt").write_text("\n".join(users), encoding="utf-8")
    (folder / "items.txt").write_text("\n".join(items), encoding="utf-8")
    # Leave the head and --scorer out if the score is the dot product.
    torch.jit.trace(model.head.cpu().eval(), (tables["users"][:2], tables["items"][:2])).save(folder / "head.pt")
    vectors = [f"--user-vectors={folder}/model.safetensors", f"--item-vectors={folder}/model.safetensors"]
    return [*vectors, f"--user-ids={folder}/users.txt", f"--item-ids={folder}/items.txt", f"--scorer={folder}/head.pt"]
