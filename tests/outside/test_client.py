"""The Python package: against `openapi.yaml`, through lost answers, and as a wheel."""

import inspect
import json
import pickle
import re
import subprocess
import sys
import typing
import venv
from pathlib import Path

import httpx
import jsonschema
import numpy as np
import pytest
import yaml

from recuse import ApiError, Client, RecuseError, RequestFailed, connection, records

ROOT = Path(__file__).parents[2]
SPECIFICATION = yaml.safe_load((ROOT / "openapi.yaml").read_text())
QUICK = {"method": "leace", "limits": {"min_ndcg_kept": 0}}


@pytest.fixture
def server(recuse):
    recuse.run("generate data --users 200 --items 60")
    recuse.run("import data")
    recuse.run("train --model recency")
    with recuse.serving() as server:
        yield server


def hold_against_the_specification(request):
    path = request.url.raw_path.decode().partition("?")[0]
    (methods,) = (
        found for route, found in SPECIFICATION["paths"].items() if re.fullmatch(re.sub("{.*?}", "[^/]+", route), path)
    )
    operation = methods[request.method.lower()]
    assert set(request.url.params) <= {parameter["name"] for parameter in operation.get("parameters", [])}
    assert bool(request.content) == ("requestBody" in operation)
    if request.content:
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        jsonschema.validate(json.loads(request.content), {**schema, "components": SPECIFICATION["components"]})


def test_every_method_sends_what_the_specification_allows(server):
    with Client(server.url, event_hooks={"request": [hold_against_the_specification]}) as client:
        odd = "../a/b?c#d,é"
        assert client.add_interactions([{"user_id": odd, "item_id": 7, "liked": True, "timestamp": 5}]) == 1
        assert client.recommend(odd, k=3, category="Drama")["user_id"] == odd
        assert client.recommend_many([1, odd])[1]["items"] == client.recommend_for_session([7])["items"]
        assert len({one["item_id"] for one in client.all_recommendations(odd, k=7)}) == 59

        # From now on the fits read this user, which keeps their receipt pending.
        client.tally()
        vector = client.embedding(odd)
        requests = [client.unlearn("gender", [odd, 2], **QUICK), client.unlearn("gender", [odd], wait=None, **QUICK)]
        assert client.wait(requests[1]["id"])["status"] == client.request(requests[0]["id"])["status"] == "active"
        assert list(client.erase(vector, odd, model_version=1)) == list(client.embedding(odd)) != list(vector)
        assert len(client.erase_many([vector] * 4000, [None] * 4000, model_version=1)) == 4000
        assert client.recommend_for_vector(vector, 1, odd) == client.recommend(odd)

        assert [one["id"] for one in client.requests(user=odd, status="active", limit=1)] == [
            one["id"] for one in requests
        ]
        assert client.remove_user(requests[0]["id"], odd) == [requests[1]["id"]]
        assert client.withdraw(requests[1]["id"])["status"] == "withdrawn"
        assert client.sync_objections("desk", [{"user_id": 3, "attribute": "gender"}], dry_run=True)["added"] == 1
        client.set_profiling(4, False)
        assert client.recommend(4)["source"] == "popular"
        client.set_attributes(odd, {"gender": "f"})
        client.delete_interaction(odd, 7)
        assert client.recommend(odd)["source"] == "popular"
        assert client.disclose(odd)["attributes"] == {"gender": "f"}
        assert client.deletion(client.delete_user(odd)["receipt"])["status"] == "pending"

        assert client.change_settings(events={"view": {"weight": 0.2}})["events"]["view"]["hides"]
        client.put_items({"item_id": item, "properties": {"price": item}} for item in range(1, 2502))
        assert len(list(client.items())) == 2501
        assert {one["item_id"] for one in client.popular(days=9999, where=["price<3"])["items"]} == {"1", "2"}
        client.put_users({"visitor": {"gender": "m"}})
        client.add_interactions([{"user_id": "visitor", "item_id": 7, "event": "view", "rating": 4}])
        client.merge(5, "visitor")
        client.tally()
        assert client.disclose(5)["interactions"][-1]["rating"] == 4
        client.undo_merge(5, "visitor")
        assert client.disclose(5)["other_ids"] == []

        rows = client.page(6, [{"name": "a", "kind": "because", "k": 2}, {"kind": "trending", "pin": ["99"]}])["rows"]
        assert rows[0]["because"] and [len(row["items"]) for row in rows] == [2, 10]
        assert rows[1]["items"][0]["item_id"] == "99" and client.popular(6, max_per_category=1)["user_id"] == "6"
        rollout = client.start_rollout(0.5, erase="gender")
        assert rollout["status"] == "running" and client.rollout(rollout["id"])["results"][0]["lift"] is None
        assert client.end_rollout(rollout["id"]) == next(client.rollouts())

        with pytest.raises(ApiError) as refused:
            client.erase(vector, 1, model_version=2)
        assert (refused.value.status, refused.value.code) == (409, "wrong_model")
        with pytest.raises(RequestFailed) as failed:
            client.unlearn("gender", limits={"max_attack_auc": 0.5})
        assert (failed.value.code, failed.value.request["status"]) == ("limit_not_met", "failed")

    source = inspect.getsource(test_every_method_sends_what_the_specification_allows)
    assert {name for name in vars(Client) if name[0] != "_" and f"client.{name}(" not in source} == {"close"}


def test_each_record_has_only_fields_of_its_schema():
    schemas = SPECIFICATION["components"]["schemas"]

    def fields(schema):
        if "$ref" in schema:
            return fields(schemas[schema["$ref"].rpartition("/")[2]])
        return set(schema.get("properties", [])).union(*map(fields, schema.get("allOf", [])))

    classes = {name: record for name, record in vars(records).items() if typing.is_typeddict(record)}
    assert len(classes) > 8
    for name, record in classes.items():
        assert set(record.__annotations__) - {"notes"} <= fields(schemas[name]), name
    for name in "Method", "Status":
        assert list(typing.get_args(getattr(records, name))) == schemas[name]["enum"]


def test_a_lost_answer_is_asked_for_again_and_files_one_request(server, monkeypatch):
    class Flaky(httpx.HTTPTransport):
        def handle_request(self, request):
            answer = super().handle_request(request)
            answer.read()
            if len(pauses) == 0:
                raise httpx.ReadTimeout("lost")
            return httpx.Response(503, headers={"Retry-After": "2"}) if len(pauses) == 1 else answer

    pauses = []
    monkeypatch.setattr(connection.time, "sleep", pauses.append)
    with Client(server.url, transport=Flaky()) as client:
        request = client.unlearn("gender", **QUICK)
        assert [one["id"] for one in client.requests()] == [request["id"]] and pauses[1:] == [2]

    pauses.clear()
    with Client(server.url, transport=Flaky(), retries=0) as client, pytest.raises(RecuseError, match="unreachable"):
        client.recommend(1)


def test_the_wheel_runs_the_manuals_examples_in_a_fresh_virtualenv(recuse, tmp_path):
    pip = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", ROOT / "python"], check=True)
    venv.create("fresh")
    python = tmp_path / "fresh/bin/python"
    subprocess.run(
        [*pip, "--python", python, "install", "--no-compile", *tmp_path.glob("recuse-*-py3-none-any.whl")], check=True
    )

    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) >= 3
    recuse.run("generate data --users 1200 --items 240")
    recuse.run("import data")
    recuse.run("train --model mf")
    with recuse.serving() as server:
        subprocess.run(
            [python, "-I", "-c", "\n".join(examples).replace("http://localhost:8080", server.url)], check=True
        )


def test_errors_survive_pickling_and_numpys_numbers_are_sent_as_numbers(server):
    with Client(server.url) as client:
        with pytest.raises(ApiError) as refusal:
            client.embedding("nobody")
        failed = RequestFailed({"id": "1", "status": "queued", "error": None})
        for error in refusal.value, failed, RecuseError("timeout", "late"):
            copy = pickle.loads(pickle.dumps(error))
            assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))

        one, three = np.int64(1), np.int32(3)
        assert client.recommend(one, k=three, exclude=np.arange(5)) == client.recommend(1, k=3, exclude=[*range(5)])
        assert client.add_interactions([{"user_id": one, "item_id": three, "timestamp": np.int64(1_700_000_000)}]) == 1
