"""Erasure outside the service: the route, ONNX Runtime, the Python `Eraser`, and the pgvector example."""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import pgvector_stack
import with_postgres
from recuse import Client, Eraser, RecuseError, audit

ANY_LOSS = {"min_ndcg_kept": 0}
USERS = ["1", "2", "3", "4"]


@pytest.fixture
def trained(recuse):
    recuse.run("generate data --users 800 --items 120")
    recuse.run("import data --bins age=40")
    recuse.run("train --model mf")
    return recuse


def run_onnx(path, vectors):
    onnx.checker.check_model(path, full_check=True)
    return onnxruntime.InferenceSession(path).run(None, {"vectors": np.array(vectors, np.float32)})[0]


def test_the_route_the_graph_and_the_eraser_agree_with_the_embedding_for_each_method_and_combination(trained):
    with trained.serving() as server, Client(server.url) as client:
        plain = [client.embedding(user) for user in USERS]
        for of_gender, of_age in ("pau", "leace"), ("pau-paper", "pau"), ("pau", "pau"):
            requests = []
            for attribute, method, users in ("gender", of_gender, ["1", "3"]), ("age", of_age, ["2", "3"]):
                params = {} if method == "leace" else {"steps": 40}
                requests.append(client.unlearn(attribute, users, method=method, params=params, limits=ANY_LOSS))
            trained.run("export --eraser out")
            eraser = Eraser("out")
            assert [eraser.rule(user) for user in USERS] == ["gender.onnx", "age.onnx", "age+gender.onnx", "unchanged"]

            served = np.array([client.embedding(user) for user in USERS])
            assert (abs(served - plain).max(axis=1) > 0.01).tolist() == [True, True, True, False]
            by_graph = [run_onnx(f"out/{eraser.rule(user)}", plain)[row] for row, user in enumerate(USERS[:3])]
            assert np.array_equal(client.erase_many(plain, USERS, model_version=1), served)
            assert abs(np.array(eraser.erase_many(plain, map(int, USERS))) - served).max() < 1e-4
            assert abs(np.array(by_graph) - served[:3]).max() < 1e-4

            for name, graph in json.loads(Path("out/manifest.json").read_text())["graphs"].items():
                inputs, outputs = ([test[side] for test in graph["test_vectors"]] for side in ("input", "output"))
                assert abs(run_onnx(f"out/{name}", inputs) - outputs).max() < 1e-4
            for request in requests:
                client.withdraw(request["id"])

    with pytest.raises(TypeError):
        eraser.erase(plain[0], 1.0)
    Path("out/age.graph.json").write_text("{}")
    with pytest.raises(RecuseError, match="checksum"):
        Eraser("out")


def test_a_user_who_waits_for_a_module_gets_no_vector(trained):
    with trained.serving("serve --no-jobs") as server, Client(server.url) as client:
        vector = client.embedding(1)
        client.unlearn("gender", [1], until_active="popular", wait=None)
        trained.run("export --eraser out")
        assert client.erase(vector, 1, model_version=1) is None and Eraser("out").erase(vector, 1) is None
        assert np.array_equal(Eraser("out").erase(vector, 2), vector)


def test_an_audit_of_arrays_gives_an_eraser_that_works_on_other_users(recuse):
    random = np.random.default_rng(0)
    women = random.random(4000) < 0.5
    vectors = random.normal(size=(4000, 8)) + np.outer(women, np.full(8, 0.6))
    labels = pd.Series(women[:2000]).map({True: "f", False: "m"}).mask(random.random(2000) < 0.1)

    found = audit(vectors[:2000], labels, out="out")
    assert found["attack_auc_before"] > 0.85 and found["attack_auc_after"] < 0.6 and found["samples"]["classes"] == 2

    def gap(rows):
        return np.linalg.norm(rows[women[2000:]].mean(0) - rows[~women[2000:]].mean(0))

    erased = np.array(Eraser("out").erase_many(vectors[2000:], [None] * 2000))
    assert gap(vectors[2000:]) > 1.5 and gap(erased) < 0.4
    with pytest.raises(RecuseError, match="label 50 more"):
        audit(vectors[:50], women[:50])


def test_an_audit_of_arrays_takes_a_holdout_and_samples(recuse):
    random = np.random.default_rng(0)
    women = random.random(600) < 0.5
    vectors, items = random.normal(size=(600, 8)), random.normal(size=(40, 8))
    best = np.argsort(-vectors @ items.T)
    seen = [(user, item) for user in range(600) for item in best[user, 1:5]]
    earlier = vectors + 2 * women[:, None]

    found = audit(
        vectors,
        women,
        method="leace",
        item_vectors=items,
        interactions=seen,
        holdout=enumerate(best[:, 0]),
        samples=[earlier],
    )
    assert not found["in_sample"] and found["ndcg_before"] > 0.99
    assert found["repeated_auc_before"] > 0.95 > 0.7 > found["attackers"][0]["before"]["auc"]["value"]
    with pytest.raises(ValueError, match="shape of vectors"):
        audit(vectors, women, samples=[earlier[:5]])


def test_an_eraser_refuses_the_vectors_of_another_training(trained):
    def vectors():
        trained.run("export --user-vectors users.npy")
        return np.load("users.npy")

    own = vectors()
    trained.run("audit --user-vectors users.npy --users data/users.csv --attribute gender --method leace --out out")
    trained.run("train --model mf --seed 1")
    others, nobody = vectors(), [None] * len(own)

    eraser = Eraser("out")
    for vector in [own[0]] * 150 + list(own):
        eraser.erase(vector, None)
    with pytest.raises(RecuseError, match="wrong_vectors"):
        eraser.erase_many(others, nobody)
    with pytest.raises(RecuseError, match="wrong_vectors"):
        list(map(Eraser("out").erase, others, nobody))
    assert len(eraser.erase_many(own, nobody)) == len(Eraser("out", check=False).erase_many(others, nobody))


def test_an_objection_and_its_withdrawal_reach_a_two_tower_model_on_pgvector(recuse):
    recuse.run("generate data --users 1200 --items 240")
    recuse.run("import data")
    with with_postgres.running() as postgres, recuse.serving() as server:
        lists = pgvector_stack.main(Path("data/interactions.csv"), f"{postgres.url}/postgres", server.url)
        found = server.call("GET", "modules/1")["audit"]

    assert (
        len(lists["before"]) == 10 and lists["after the withdrawal"] == lists["before"] != lists["after the objection"]
    )
    for channel in "attack", "repeated":
        assert found[f"{channel}_auc_before"] > 0.72
        assert found[f"{channel}_auc_after"] < found[f"{channel}_auc_before"] - 0.1


def test_labels_are_read_by_row_in_any_container_and_only_none_and_nan_are_unknown(recuse):
    random = np.random.default_rng(0)
    regions = random.choice(["NA", "None"], 400)
    vectors = random.normal(size=(400, 4)) + 1.2 * (regions == "NA")[:, None]
    forms = [regions, dict(reversed(list(enumerate(regions)))), regions[:, None]]
    (auc,) = {audit(vectors, labels, method="leace")["attack_auc_before"] for labels in forms}
    assert auc > 0.9
    partly = audit(vectors, [None, float("nan"), *regions[2:]], method="leace")
    assert partly["notes"][0].startswith("398 of the 398 labels")
    with pytest.raises(ValueError, match="row numbers"):
        audit(vectors, {f"user {row}": label for row, label in enumerate(regions)})
