"""The HTTP API."""

import uuid
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, Unpack, cast

import httpx
import numpy as np
from numpy.typing import ArrayLike

from recuse.connection import Connection, path
from recuse.errors import RecuseError, RequestFailed
from recuse.records import (
    DeletionReceipt,
    FilledPage,
    Item,
    ItemEdit,
    ListBody,
    NewInteraction,
    NewRequest,
    ObjectionRow,
    Recommendation,
    Recommendations,
    RequestRecord,
    Rollout,
    RolloutResults,
    RowBody,
    Status,
    Synced,
)
from recuse.values import Floats, Id, from_base64, id_text, id_texts, matrix, owners, to_base64

REQUESTS = "unlearning-requests"
# A long wait is made of several calls, so that no proxy ends it.
MAX_WAIT_PER_CALL = 20.0
# Leaves most of a body's 8 MiB to the ids; and the service's limit on the rows of a call.
MAX_VALUES_PER_CALL = 200_000
MAX_ROWS_PER_CALL = 10_000
ROWS_PER_BULK_CALL = 2000


def _warn(answer: Mapping[str, Any]) -> None:
    for sentence in answer.get("warnings", []):
        warnings.warn(sentence, stacklevel=3)


class Client:
    """Threads can share one. After a connection error, a 429 or a 503, a call is repeated `retries` times.

    `http` has further arguments for `httpx.Client`, such as `verify` or `transport`.
    """

    def __init__(
        self,
        url: str = "http://localhost:8080",
        key: str | None = None,
        *,
        timeout: float = 30,
        retries: int = 3,
        **http: Any,
    ) -> None:
        self._timeout = timeout
        self._http = httpx.Client(base_url=url, timeout=timeout, **http)
        if key:
            self._http.headers["Authorization"] = f"Bearer {key}"
        self._connection = Connection(self._http, retries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def recommend(self, user_id: Id, **options: Unpack[ListBody]) -> Recommendations:
        return self.recommend_many([user_id], **options)[0]

    def recommend_many(self, user_ids: Iterable[Id], **options: Unpack[ListBody]) -> list[Recommendations]:
        return self._lists({"users": id_texts(user_ids), **options}, None)

    def recommend_for_session(
        self, history: Iterable[Id], user_id: Id | None = None, **options: Unpack[ListBody]
    ) -> Recommendations:
        """`history` is oldest first."""
        return self._lists({"history": id_texts(history), **options}, user_id)[0]

    def recommend_for_vector(
        self, vector: ArrayLike, model_version: int, user_id: Id | None = None, **options: Unpack[ListBody]
    ) -> Recommendations:
        (values,) = matrix([np.asarray(vector)]).tolist()
        return self._lists({"vector": values, "model_version": model_version, **options}, user_id)[0]

    def all_recommendations(self, user_id: Id, **options: Unpack[ListBody]) -> Iterator[Recommendation]:
        """Page after page of `k` items, none of them twice."""
        while True:
            page = self.recommend(user_id, **options)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            options["cursor"] = page["next_cursor"]
            options.pop("offset", None)

    def page(self, user_id: Id | None, rows: Iterable[RowBody], *, at: str | float | None = None) -> FilledPage:
        """The rows are filled in order, with no item twice and none that the user has seen. `at` is now by default."""
        body = {"user_id": None if user_id is None else id_text(user_id), "at": at, "rows": list(rows)}
        return cast(FilledPage, self._connection.call("POST", path("pages"), json=body))

    def popular(self, user_id: Id | None = None, **options: Unpack[ListBody]) -> Recommendations:
        """The items that most users had; with `days`, in the newest days. It leaves out what `user_id` has seen."""
        if options.get("allow") == []:
            options["allow"] = [""]
        parameters = {**options} if user_id is None else {**options, "user_id": id_text(user_id)}
        return cast(Recommendations, self._connection.call("GET", path("popular"), params=parameters))

    def _lists(self, body: dict[str, object], user_id: Id | None) -> list[Recommendations]:
        if user_id is not None:
            body["user_id"] = id_text(user_id)
        lists: list[Recommendations] = self._connection.call("POST", path("recommendations"), json=body)["results"]
        return lists

    def embedding(self, user_id: Id) -> Floats:
        """The user's vector, as it is served."""
        answer = self._connection.call("GET", path("users", id_text(user_id), "embedding"))
        return np.array(answer["vector"], np.float32)

    def erase(self, vector: ArrayLike, user_id: Id | None, *, model_version: int) -> Floats | None:
        """`None` means that the user must get the popular list, and `vector` must not be used."""
        return self.erase_many([np.asarray(vector)], [user_id], model_version=model_version)[0]

    def erase_many(
        self, vectors: ArrayLike, user_ids: Iterable[Id | None], *, model_version: int
    ) -> list[Floats | None]:
        values = matrix(vectors)
        pairs = zip(owners(user_ids, len(values)), values, strict=True)
        rows = [{"user_id": user, "vector": to_base64(vector)} for user, vector in pairs]
        per_call = min(MAX_ROWS_PER_CALL, MAX_VALUES_PER_CALL // max(values.shape[1], 1))

        results = []
        for start in range(0, len(rows), per_call):
            body = {"model_version": model_version, "rows": rows[start : start + per_call]}
            results += self._connection.call("POST", path("erase"), json=body)["results"]
        return [None if row["vector"] is None else from_base64(row["vector"]) for row in results]

    def add_interactions(self, interactions: Iterable[NewInteraction]) -> int:
        """All or none are stored. Returns how many were accepted. A retry changes nothing."""
        rows = [{**one, "user_id": id_text(one["user_id"]), "item_id": id_text(one["item_id"])} for one in interactions]
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        answer = self._connection.call("POST", path("interactions"), json={"interactions": rows}, headers=headers)
        return int(answer["accepted"])

    def merge(self, user_id: Id, visitor: Id) -> None:
        """Makes a visitor one person with the user whom they signed in as."""
        self._connection.call("POST", path("users", id_text(user_id), "merge"), json={"from": id_text(visitor)})

    def undo_merge(self, user_id: Id, other: Id) -> None:
        """Parts another id from the user. Every request that covered the two goes on covering both."""
        self._connection.call("DELETE", path("users", id_text(user_id), "ids", id_text(other)))

    def tally(self) -> None:
        """Brings the interactions so far into the popular lists now, and not within seconds."""
        self._connection.call("POST", path("tallies"))

    def put_items(self, items: Iterable[ItemEdit]) -> None:
        """Any number of them, some thousands in each call."""
        self._in_bulk("items", [{**item, "item_id": id_text(item["item_id"])} for item in items])

    def put_users(self, labels: Mapping[Id, Mapping[str, str | float | None]]) -> None:
        """Sets many users' labels, as `set_attributes` does."""
        self._in_bulk("users", [{"user_id": id_text(user), "attributes": dict(own)} for user, own in labels.items()])

    def _in_bulk(self, name: str, rows: list[dict[str, object]]) -> None:
        for start in range(0, len(rows), ROWS_PER_BULK_CALL):
            _warn(self._connection.call("POST", path(name), json={name: rows[start : start + ROWS_PER_BULK_CALL]}))

    def items(self, *, limit: int = 1000) -> Iterator[Item]:
        """All of them, fetched `limit` at a time."""
        return self._connection.pages(path("items"), {"limit": limit})

    def change_settings(self, **settings: object) -> dict[str, Any]:
        """Changes those that it names, such as `events`, and returns all."""
        return dict(self._connection.call("PUT", path("settings"), json=settings))

    def delete_interaction(self, user_id: Id, item_id: Id) -> None:
        self._connection.call("DELETE", path("users", id_text(user_id), "interactions", id_text(item_id)))

    def set_attributes(self, user_id: Id, labels: Mapping[str, str | float | None]) -> None:
        """`None` deletes a label. It warns if an attribute in force is left with too few."""
        _warn(self._connection.call("PUT", path("users", id_text(user_id), "attributes"), json=dict(labels)))

    def delete_user(self, user_id: Id) -> DeletionReceipt:
        return cast(DeletionReceipt, self._connection.call("DELETE", path("users", id_text(user_id))))

    def deletion(self, receipt: str) -> DeletionReceipt:
        """The receipt as it is now."""
        return cast(DeletionReceipt, self._connection.call("GET", path("deletions", receipt)))

    def disclose(self, user_id: Id) -> dict[str, Any]:
        """All that is held about a person, with their labels. It is logged."""
        return dict(self._connection.call("POST", path("users", id_text(user_id), "disclosure")))

    def unlearn(
        self,
        attribute: str,
        users: Iterable[Id] | None = None,
        *,
        wait: float | None = 600,
        idempotency_key: str | None = None,
        **options: Unpack[NewRequest],
    ) -> RequestRecord:
        """Files a request for `users`, or without them for everyone, and waits until it is active.

        With `wait=None` it returns at once. A retry never files a second request.
        """
        body = {"attribute": attribute, **options} | ({} if users is None else {"users": id_texts(users)})
        headers = {"Idempotency-Key": idempotency_key or str(uuid.uuid4())}
        record: RequestRecord = self._connection.call("POST", path(REQUESTS), json=body, headers=headers)
        return record if wait is None else self.wait(record["id"], wait)

    def wait(self, request_id: str, seconds: float = 600) -> RequestRecord:
        """Raises `RequestFailed` unless the request is active within that time."""
        while True:
            turn = min(seconds, MAX_WAIT_PER_CALL)
            seconds -= turn
            record: RequestRecord = self._connection.call(
                "GET", path(REQUESTS, request_id), params={"wait": turn}, timeout=turn + self._timeout
            )
            if record["status"] == "active":
                return record
            if record["status"] not in ("queued", "training") or seconds <= 0:
                raise RequestFailed(record)

    def request(self, request_id: str) -> RequestRecord:
        return cast(RequestRecord, self._connection.call("GET", path(REQUESTS, request_id)))

    def requests(
        self, *, user: Id | None = None, attribute: str | None = None, status: Status | None = None, limit: int = 100
    ) -> Iterator[RequestRecord]:
        """All of them, oldest first, fetched `limit` at a time."""
        user_id = None if user is None else id_text(user)
        filters = {"user": user_id, "attribute": attribute, "status": status, "limit": limit}
        return self._connection.pages(path(REQUESTS), filters)

    def withdraw(self, request_id: str, *, wait: float = 0) -> RequestRecord:
        """It takes effect at once. `wait` also waits so many seconds for the erasers of the attributes that stay."""
        route = path(REQUESTS, request_id)
        return cast(
            RequestRecord, self._connection.call("DELETE", route, params={"wait": wait}, timeout=wait + self._timeout)
        )

    def remove_user(self, request_id: str, user_id: Id) -> list[str]:
        """Takes one user off a request. Returns the other requests for that attribute that still cover them."""
        answer = self._connection.call("DELETE", path(REQUESTS, request_id, "users", id_text(user_id)))
        return list(answer["still_covered_by"])

    def sync_objections(
        self,
        source: str,
        objections: Iterable[ObjectionRow],
        *,
        dry_run: bool = False,
        force: bool = False,
        if_version: int | None = None,
    ) -> Synced:
        """Makes the source's objections exactly these. `if_version` is the `version` that a dry run gave."""
        rows = [{**one, "user_id": id_text(one["user_id"])} for one in objections]
        body = {"objections": rows, "dry_run": dry_run, "force": force, "if_version": if_version}
        return cast(Synced, self._connection.call("PUT", path("objections", source), json=body))

    def set_profiling(self, user_id: Id, enabled: bool) -> None:
        """While it is off, the user gets the popular list and no vector."""
        self._connection.call("PUT", path("users", id_text(user_id), "profiling"), json={"enabled": enabled})

    def start_rollout(
        self, share: float, *, model_version: int | None = None, erase: str | None = None, wait: float = 600
    ) -> Rollout:
        """Gives a share of the people another model, or one more erased attribute, and waits until it is running.

        It raises if the rollout has failed. If `wait` runs out first, the record reads `preparing`.
        """
        body = {"share": share, "model_version": model_version, "erase": erase}
        rollout: Rollout = self._connection.call("POST", path("rollouts"), params={"wait": 0}, json=body)
        while rollout["status"] == "preparing" and wait > 0:
            turn = min(wait, MAX_WAIT_PER_CALL)
            wait -= turn
            route = path("rollouts", rollout["id"])
            rollout = self._connection.call("GET", route, params={"wait": turn}, timeout=turn + self._timeout)
        if error := rollout["error"]:
            raise RecuseError(error["code"], error["detail"])
        return rollout

    def rollout(self, rollout_id: str) -> RolloutResults:
        """The rollout with its results so far, which may be read as often as you like."""
        found: RolloutResults = self._connection.call("GET", path("rollouts", rollout_id))
        _warn(found)
        return found

    def rollouts(self, *, limit: int = 100) -> Iterator[Rollout]:
        """All of them, oldest first, without their results."""
        return self._connection.pages(path("rollouts"), {"limit": limit})

    def end_rollout(self, rollout_id: str) -> Rollout:
        return cast(Rollout, self._connection.call("DELETE", path("rollouts", rollout_id)))
