"""HTTP load from wrk, and writes at a steady rate."""

from __future__ import annotations

import json
import re
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

from service import Server

# As in ML-1M.
USERS = 6040
LIST = "/v1/users/%d/recommendations"
CONNECTIONS = 64
SECONDS = 3
# So many connections share a steady rate of writes, which one alone could not keep up.
WRITERS = 128
MAX_ANSWER_BYTES = 65_536

# From a call's number to its method, route and body.
Write = Callable[[int], tuple[str, str, object]]


def wrk(url: str, path: str = LIST, users: int = USERS, seconds: int = SECONDS, body: str | None = None) -> float:
    """Answers per second, with the users in turn for the `%d` of `path`, or of a `body` to post."""
    call = f'nil, string.format("{path}", user)'
    if body:
        call = f'"POST", "{path}", {{["Content-Type"] = "application/json"}}, string.format([==[{body}]==], user)'
    script = f"""local all, turn = {{}}, 0
        function init() for user = 1, {users} do all[user] = wrk.format({call}) end end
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
def steadily(server: Server, rate: int, write: Write) -> Iterator[None]:
    """Sends the calls that `write` makes of 0, 1, 2 and so on, `rate` times a second, and says if they fall behind.

    It shares the cores with the service, and `http.client` costs half as much as a click. So it uses bare sockets.
    """
    address = urlsplit(server.url)
    connections = [socket.create_connection((address.hostname, address.port or 80)) for _ in range(WRITERS)]
    start = time.perf_counter()
    stop = threading.Event()

    def keep_writing() -> int:
        number = 0
        while not stop.wait(start + number / rate - time.perf_counter()):
            connection = connections[number % WRITERS]
            if number >= WRITERS and not (answer := connection.recv(MAX_ANSWER_BYTES)).startswith(b"HTTP/1.1 2"):
                raise RuntimeError(answer.decode())
            method, route, body = write(number)
            content = json.dumps(body)
            headers = f"Host: {address.netloc}\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
            connection.sendall(f"{method} /v1/{route} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode())
            number += 1
        return number

    with ThreadPoolExecutor(1) as writer:
        sent = writer.submit(keep_writing)
        try:
            yield
        finally:
            stop.set()
    for connection in connections:
        connection.close()
    if (taken := sent.result() / (time.perf_counter() - start)) < 0.9 * rate:
        print(f"only {taken:.0f} of {rate} writes a second were taken: MISSED")
