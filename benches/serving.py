"""ML-1M's default model over HTTP: throughput beside cornac, latency during a fit, and the cost of a request."""

from __future__ import annotations

import os
import re
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from pathlib import Path
from statistics import median, quantiles

import cornac

from figures import STORES, Fresh, megabytes, seconds, show
from load import LIST, USERS, wrk
from service import Recuse, Server
from with_postgres import free_port

STEADY_RATE = 500
# Its default worker closes each connection after one answer.
GUNICORN = ["--preload", "--workers=2", "--worker-class=gthread", "--threads=2", "--keep-alive=75"]
PEER_SECONDS = 10


def cornac_rate(folder: Path, ml_1m: Path) -> float:
    """Its own server under two gunicorn workers, with keep-alive. Its speed does not depend on the vectors."""
    rows = cornac.data.Reader().read(str(ml_1m / "ratings.dat"), fmt="UIR", sep="::")
    saved = cornac.models.BPR(k=32, max_iter=2).fit(cornac.data.Dataset.from_uir(rows)).save(folder, save_trainset=True)
    address, path = f"127.0.0.1:{free_port()}", "/recommend?uid=%d&k=10&remove_seen=true"
    settings = {"MODEL_PATH": str(saved), "MODEL_CLASS": "cornac.models.BPR", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "gunicorn", *GUNICORN, "-b", address, "cornac.serving.app:app"]
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as run:
        try:
            next(line for line in run.stderr or [] if b"Listening at" in line)
            urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}{path % 1}")
            return max(wrk(f"http://{address}", path, seconds=PEER_SECONDS) for _ in range(2))
        finally:
            run.terminate()


def throughput(store: str, server: Server, peer: float) -> None:
    rounds = []
    for _ in range(3):
        health, plain = wrk(server.url, "/healthz"), wrk(server.url, LIST)
        request = server.unlearn(attribute="gender")
        rounds.append((health, plain, wrk(server.url, LIST)))
        server.call("DELETE", f"unlearning-requests/{request['id']}")
    health, plain, erased = map(median, zip(*rounds, strict=True))
    request = server.unlearn(attribute="gender")
    show(f"{store}: erased lists / cornac's lists", wrk(server.url, seconds=PEER_SECONDS), peer, "req/s", least=20)
    turns = [[wrk(server.url, path) for path in (LIST, f"{LIST}?at=now")] for _ in range(5)]
    without, blended = map(median, zip(*turns, strict=True))
    show(f"{store}: erased lists without `at` / with it", without, blended, "req/s", most=1.2)
    server.call("DELETE", f"unlearning-requests/{request['id']}")
    show(f"{store}: erased lists / healthz", erased, health, "req/s", least=0.5)
    show(f"{store}: plain lists / erased lists", plain, erased, "req/s", most=1.5)


def p99(server: Server) -> float:
    """In milliseconds, each from the moment when its request was due."""
    start, delays = time.perf_counter(), []
    for number in range(STEADY_RATE * 8):
        due = start + number / STEADY_RATE
        time.sleep(max(0.0, due - time.perf_counter()))
        if server.call("GET", f"users/{number % USERS + 1}/recommendations")["source"] != "model":
            raise RuntimeError("an answer fell back to the popular list")
        delays.append(time.perf_counter() - due)
    return quantiles(delays, n=100)[98] * 1e3


def latency(store: str, server: Server) -> None:
    at_rest, done = p99(server), threading.Event()

    def keep_fitting(admin: Server) -> None:
        while not done.is_set():
            admin.call("POST", "modules?wait=600", {"attribute": "gender"})

    fitter = threading.Thread(target=keep_fitting, args=[server.another_client()])
    fitter.start()
    try:
        show(f"{store}: p99 at {STEADY_RATE} req/s, while modules train / at rest", p99(server), at_rest, "ms", most=2)
    finally:
        done.set()
        fitter.join()


def bare_commit(recuse: Recuse, programs: Path) -> float:
    """Milliseconds for a durable transaction of one row, without the service."""
    url = recuse.environment["DATABASE_URL"]
    if url.startswith("postgres"):
        script = "UPDATE counters SET taken = taken WHERE name = 'models'"
        said = subprocess.check_output([programs / "pgbench", "-n", "-t300", "-f-", url], input=script, text=True)
        return float(re.findall(r"latency average = (\S+)", said)[0])
    database = sqlite3.connect(recuse.folder / "commits.db", isolation_level=None)
    database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE t (a)")
    return median(seconds(database.execute, "INSERT INTO t VALUES (1)") for _ in range(300)) * 1e3


def requests(store: str, server: Server, commit: float) -> None:
    def cycle(user: int) -> float:
        start = time.perf_counter()
        request = server.call("POST", "unlearning-requests", {"attribute": "gender", "users": [user]})
        took = time.perf_counter() - start
        server.items(user)
        server.call("DELETE", f"unlearning-requests/{request['id']}")
        server.items(user)
        return took * 1e3

    times, before = [cycle(user) for user in range(1, 301)], megabytes(server.process)
    times += [cycle(user) for user in range(301, 1301)]
    show(f"{store}: one user's request / a bare commit", median(times), commit, "ms")
    show(
        f"{store}: memory after / before 1,000 requests and withdrawals",
        megabytes(server.process),
        before,
        "MB",
        most=1.05,
    )


def run(fresh: Fresh, ml_1m: Path, programs: Path) -> None:
    peer = cornac_rate(fresh("SQLite").folder, ml_1m)
    for store in STORES:
        recuse = fresh(store)
        recuse.run("import", ml_1m)
        training = recuse.json("train")["seconds"]
        with recuse.serving() as server:
            start = time.perf_counter()
            request = server.unlearn(attribute="gender")
            show(f"{store}: POST to active / training the model", time.perf_counter() - start, training, "s")
            server.call("DELETE", f"unlearning-requests/{request['id']}")
            throughput(store, server, peer)
            requests(store, server, bare_commit(recuse, programs))
            server.unlearn(attribute="gender")
            latency(store, server)
