"""A small two-tower recommender in PyTorch. It stands for the model that a team already has."""

from __future__ import annotations

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

DIMENSIONS = 32
STEPS = 300
BATCH = 256


class TwoTowers(nn.Module):  # type: ignore[misc]
    """Items are row numbers. A user's vector is computed from their history, at request time."""

    def __init__(self, items: int) -> None:
        super().__init__()
        self.items = nn.Embedding(items, DIMENSIONS)
        nn.init.normal_(self.items.weight, std=0.1)
        self.history = nn.EmbeddingBag(items, DIMENSIONS)
        self.tower = nn.Sequential(nn.Linear(DIMENSIONS, 64), nn.ReLU(), nn.Linear(64, DIMENSIONS))

    def forward(self, histories: Sequence[Sequence[int]]) -> Any:
        offsets = torch.tensor([0, *map(len, histories[:-1])]).cumsum(0)
        return self.tower(self.history(torch.tensor([item for history in histories for item in history]), offsets))


def train(histories: Sequence[Sequence[int]], items: int) -> TwoTowers:
    """Each history, up to a random place, predicts the item there."""
    torch.manual_seed(0)
    draws = random.Random(0)
    model = TwoTowers(items)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(STEPS):
        cuts = [(history, draws.randrange(1, len(history))) for history in draws.choices(histories, k=BATCH)]
        scores = model([history[:cut] for history, cut in cuts]) @ model.items.weight.T
        optimiser.zero_grad()
        nn.functional.cross_entropy(scores, torch.tensor([history[cut] for history, cut in cuts])).backward()
        optimiser.step()
    model.requires_grad_(False)
    return model
