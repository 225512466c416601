"""The examples, against the libraries' own lists."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_matrix

import nightly_als
import save_vectors

INTERACTIONS, LABELS = Path("data/interactions.csv"), Path("data/users.csv")


@pytest.fixture
def table(recuse):
    recuse.run("generate data --users 1500 --items 240")
    recuse.run("import data")
    return pd.read_csv(INTERACTIONS, dtype=str)


def lists(server, users, **options):
    return server.call("POST", "recommendations", {"users": list(users), **options})["results"]


def assert_same_top(served, their_scores, their_top):
    """The same scores in the same order, and each item with its own: so the lists differ only among ties."""
    assert [one["score"] for one in served["items"]] == pytest.approx(list(their_top), rel=1e-4, abs=1e-5)
    assert [their_scores[one["item_id"]] for one in served["items"]] == pytest.approx(list(their_top), 1e-4, 1e-5)


def test_the_nightly_job_serves_implicits_own_lists_and_a_reseeded_model_stays_erased(recuse, table):
    model, users, items = nightly_als.main(INTERACTIONS, LABELS, seed=0)
    table = table[table.item_id.isin(items)]
    cells = (pd.Index(users).get_indexer(table.user_id), pd.Index(items).get_indexer(table.item_id))
    _, tops = model.recommend(np.arange(len(users)), csr_matrix((np.ones(len(table)), cells)), N=10)
    with recuse.serving() as server:
        for served, vector, top in zip(lists(server, users), model.user_factors, tops, strict=True):
            assert_same_top(served, dict(zip(items, model.item_factors @ vector, strict=True)), top)

        server.unlearn(attribute="gender")
        model, users, _ = nightly_als.main(INTERACTIONS, LABELS, seed=1)
        answers = [server.call("GET", f"users/{user}/embedding") for user in users]
        assert {(one["model_version"], one["erased"][0]["module_version"]) for one in answers} == {(2, 2)}
        assert not server.call("GET", "modules/2")["audit"]["in_sample"]

    # A linear attacker of our own, trained on half of the users and scored on the others.
    women = (pd.read_csv(LABELS, dtype=str).set_index("user_id").gender[users] == "f").to_numpy()

    def signal(vectors):
        design = np.c_[vectors, np.ones(len(vectors))]
        weights = np.linalg.lstsq(design[::2], women[::2], rcond=1e-4)[0]
        return abs(np.corrcoef(design[1::2] @ weights, women[1::2])[0, 1])

    assert signal(model.user_factors) > 0.4 and signal(np.array([one["vector"] for one in answers])) < 0.2


def test_a_cornac_model_gives_cornacs_lists(recuse, table):
    import cornac

    triples = [(user, item, 1.0) for user, item in zip(table.user_id, table.item_id, strict=True)]
    model = cornac.models.BPR(k=8, max_iter=30, learning_rate=0.05, seed=0).fit(cornac.data.Dataset.from_uir(triples))
    recuse.run("import-model", *save_vectors.save_cornac(model, recuse.folder))
    with recuse.serving() as server:
        for row, served in enumerate(lists(server, model.user_ids[:100], include_seen=True)):
            scores = dict(zip(model.item_ids, model.score(row), strict=True))
            assert_same_top(served, scores, [scores[item] for item in model.recommend(model.user_ids[row], k=10)])


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_pytorch_model_gives_its_heads_lists(recuse, table):
    import torch

    class Head(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = torch.nn.Sequential(torch.nn.Linear(14, 9), torch.nn.Tanh(), torch.nn.Linear(9, 1))

        def forward(self, users, items):
            return self.layers(torch.cat([users, items], 1))

    torch.manual_seed(0)
    users, items = list(table.user_id.unique()), list(table.item_id.unique())
    model = torch.nn.Module()
    model.users, model.items, model.head = torch.nn.Embedding(len(users), 8), torch.nn.Embedding(len(items), 6), Head()
    model.requires_grad_(False)
    recuse.run("import-model --force", *save_vectors.save_pytorch(model, users, items, recuse.folder))
    with recuse.serving() as server:
        for vector, served in zip(model.users.weight, lists(server, users[:100], include_seen=True), strict=False):
            scores = model.head(vector.expand(len(items), -1), model.items.weight).flatten()
            assert_same_top(served, dict(zip(items, scores.tolist(), strict=True)), scores.topk(10).values.tolist())


@pytest.mark.parametrize("name", ["save_implicit", "save_cornac", "save_pytorch"])
def test_the_manual_shows_the_snippets_that_are_tested(name):
    manual = (Path(__file__).parents[2] / "docs/own-model.md").read_text()
    assert inspect.getsource(getattr(save_vectors, name)) in manual
