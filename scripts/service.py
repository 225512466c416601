"""Drives a built `recuse` from Python, for the scripts, the benchmarks and the outside tests."""

from __future__ import annotations

import http.client
import json
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

MAX_IDLE_SECONDS = 30


class Server:
    def __init__(self, process: subprocess.Popen[str], url: str, key: str | None = None) -> None:
        self.process, self.url, self.key = process, url, key
        self.connection = http.client.HTTPConnection(url.removeprefix("http://"), timeout=900)
        self.last_call = time.monotonic()

    def another_client(self) -> Server:
        """For another thread."""
        return Server(self.process, self.url, self.key)

    def call(self, method: str, route: str, body: object = None, expect_success: bool = True) -> Any:
        # The server closes a connection that stays idle, such as during a training.
        if time.monotonic() - self.last_call > MAX_IDLE_SECONDS:
            self.connection.close()
        self.last_call = time.monotonic()
        content = None if body is None else json.dumps(body)
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        self.connection.request(method, f"/v1/{route}", content, headers)
        answer = self.connection.getresponse()
        found = json.load(answer)
        if expect_success and answer.status >= 300:
            raise RuntimeError(f"{method} {route}: {found}")
        return found

    def unlearn(self, **request: object) -> Any:
        record = self.call("POST", "unlearning-requests?wait=600", request)
        if record["status"] != "active":
            raise RuntimeError(f"the request is {record['status']}: {record['error']}")
        return record

    def interact(self, user: object, items: Iterable[object]) -> None:
        self.call("POST", "interactions", {"interactions": [{"user_id": user, "item_id": item} for item in items]})

    def items(self, user: object, query: str = "") -> list[str]:
        return [one["item_id"] for one in self.call("GET", f"users/{user}/recommendations?{query}")["items"]]


class Recuse:
    """The binary, run in one folder on one database."""

    def __init__(self, binary: Path, folder: Path, url: str = "recuse.db") -> None:
        self.binary, self.folder, self.environment = binary, folder, {"DATABASE_URL": url}

    def run(self, line: str, *more: object) -> str:
        command = [str(self.binary), *line.split(), *map(str, more)]
        done = subprocess.run(command, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"recuse {line}: {done.stderr}")
        return done.stdout

    def json(self, line: str, *more: object) -> Any:
        return json.loads(self.run(line, *more, "--json"))

    @contextmanager
    def serving(self, line: str = "serve", key: str | None = None) -> Iterator[Server]:
        """`key` is the admin key, which the server's client sends."""
        command = [str(self.binary), *line.split(), "--listen=127.0.0.1:0", "--log=warn"]
        command += [f"--admin-key={key}"] if key else []
        with subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True) as run:
            try:
                ready = run.stdout.readline() if run.stdout else ""
                if not ready:
                    raise RuntimeError(f"recuse {line} did not start")
                yield Server(run, ready.split()[-1], key)
            finally:
                run.terminate()
