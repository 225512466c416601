"""HTTP calls, with retries."""

import json
import random
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import quote

import httpx
import numpy as np

from recuse.errors import ApiError, RecuseError

RETRIED_STATUSES = {429, 502, 503, 504}
FIRST_PAUSE = 0.1
MAX_PAUSE = 10.0


def path(*parts: str) -> str:
    """Dots are encoded too, since an id of `..` would otherwise name another route."""
    return "/v1/" + "/".join(quote(part, safe="").replace(".", "%2E") for part in parts)


class Connection:
    """It repeats a call that may not have arrived, so every call through it must be safe to repeat."""

    def __init__(self, http: httpx.Client, retries: int) -> None:
        self.http = http
        self.retries = retries

    def call(self, method: str, route: str, **arguments: Any) -> Any:
        if "json" in arguments:
            arguments["content"] = json.dumps(arguments.pop("json"), default=plain, allow_nan=False)
            arguments["headers"] = {"Content-Type": "application/json", **arguments.get("headers", {})}
        for attempt in range(self.retries):
            try:
                answer = self.http.request(method, route, **arguments)
            except httpx.TransportError:
                time.sleep(pause(attempt))
                continue
            if answer.status_code not in RETRIED_STATUSES:
                return content(answer)
            asked = answer.headers.get("retry-after", "")
            time.sleep(min(float(asked), MAX_PAUSE) if asked.isdigit() else pause(attempt))

        try:
            return content(self.http.request(method, route, **arguments))
        except httpx.TransportError as cause:
            raise RecuseError("unreachable", f"{self.http.base_url}: {cause}") from cause

    def pages(self, route: str, filters: Mapping[str, object]) -> Iterator[Any]:
        query = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self.call("GET", route, params=query)
            yield from page["items"]
            if page["next_cursor"] is None:
                return
            query["cursor"] = page["next_cursor"]


def plain(value: object) -> object:
    """NumPy's numbers and arrays, as Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} cannot be sent as JSON")


def pause(attempt: int) -> float:
    """With jitter, so that many clients do not come back at once."""
    return min(FIRST_PAUSE * 2.0**attempt, MAX_PAUSE) * random.uniform(0.5, 1)


def content(answer: httpx.Response) -> Any:
    if answer.is_success:
        return answer.json()
    if answer.headers.get("content-type") == "application/problem+json":
        problem = answer.json()
        raise ApiError(answer.status_code, problem["code"], problem["detail"])
    raise ApiError(answer.status_code, "unreachable", f"something other than recuse answered {answer.reason_phrase}")
