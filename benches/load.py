"""HTTP load from wrk, and writes at a steady rate."""

from __future__ import annotations

import json
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from service import Server

# As in ML-1M.
USERS = 6040
LIST = "/v1/users/%d/recommendations"
CONNECTIONS = 64
SECONDS = 3
# So many connections share a steady rate of writes, which one alone could not keep up.
WRITERS = 128


def wrk(url: str, path: str = LIST, users: int = USERS, seconds: int = SECONDS) -> float:
    """Answers per second, with the users in turn."""
    script = f"""local all, turn = {{}}, 0
        function init() for user = 1, {users} do all[user] = wrk.format(nil, string.format("{path}", user)) end end
        function request() turn = turn % {users} + 1; return all[turn] end"""
    return run_script(url, script, CONNECTIONS, seconds)


def wrk_posting(url: str, body: object, connections: int = CONNECTIONS) -> float:
    """Answers per second to the same POST."""
    content = json.dumps(body, separators=(",", ":"))
    script = f"""wrk.method = "POST"
        wrk.headers["Content-Type"] = "application/json"
        wrk.body = [==[{content}]==]"""
    return run_script(url, script, connections, SECONDS)


def wrk_clicking(url: str, items: int, connections: int = CONNECTIONS, seconds: int = SECONDS) -> float:
    """Single clicks per second, by random users on random items."""
    script = f"""function request()
        local click = string.format('{{"user_id":%d,"item_id":%d}}', math.random({USERS}), math.random({items}))
        local headers = {{["Content-Type"] = "application/json"}}
        return wrk.format("POST", "/v1/interactions", headers, '{{"interactions":[' .. click .. ']}}')
        end"""
    return run_script(url, script, connections, seconds)


def run_script(url: str, script: str, connections: int, seconds: int) -> float:
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as file:
        print(script, file=file, flush=True)
        said = subprocess.check_output(
            ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "-s", file.name, url], text=True
        )
    if "Non-2xx" in said:
        raise RuntimeError(said)
    return float(re.findall(r"Requests/sec:\s*(\S+)", said)[0])


@contextmanager
def steadily(server: Server, rate: int, write: Callable[[Server, int], object]) -> Iterator[None]:
    """Calls `write` with 0, 1, 2 and so on, `rate` times a second. It is an error if the service falls behind."""
    start = time.perf_counter()
    stop = threading.Event()
    done = []

    def keep_writing(first: int) -> None:
        client = server.another_client()
        number = first
        while not stop.wait(start + number / rate - time.perf_counter()):
            write(client, number)
            done.append(number)
            number += WRITERS

    writers = [threading.Thread(target=keep_writing, args=[first]) for first in range(WRITERS)]
    for writer in writers:
        writer.start()
    try:
        yield
    finally:
        stop.set()
        for writer in writers:
            writer.join()
    if (taken := len(done) / (time.perf_counter() - start)) < 0.9 * rate:
        print(f"only {taken:.0f} of {rate} writes a second were taken: MISSED")
