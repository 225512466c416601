#!/usr/bin/env python3
"""Runs a command beside a throwaway PostgreSQL on loopback.

The command finds the server's URL in RECUSE_TEST_POSTGRES, the certificate that it offers for TLS in
RECUSE_TEST_POSTGRES_CA, which is beside its Unix socket, its programs in RECUSE_TEST_POSTGRES_BIN, and a folder for its
own files in RECUSE_TEST_SCRATCH. Neither waits for a disk.

With --control instead of a command, it prints the URL and then obeys the lines `crash`, `start` and `standby` on
its input, answering each when it is done. That is for tests that take the database away, so that server is durable.
"""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import toolchain


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


class Postgres:
    def __init__(self, folder: Path, user: str | None, durable: bool) -> None:
        self.durable = durable
        self.programs, self.folder, self.user = toolchain.provide("postgresql") / "bin", folder, user
        self.port, password = free_port(), secrets.token_hex(16)
        self.url = f"postgres://recuse:{password}@127.0.0.1:{self.port}"
        (folder / "password").write_text(password)
        if user:
            for path in (folder, folder / "password"):
                shutil.chown(path, user)
        # The password is random, so stretching it would only slow each connection.
        login = "--username=recuse --pwfile=password --auth=scram-sha-256 --set scram_iterations=1"
        self.run(f"initdb -D data {login} --no-sync --no-locale -EUTF8")
        certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        self.run(f"{certificate} -subj /CN=test-authority -keyout ca.key -out ca.crt")
        self.run(
            f"{certificate} -subj /CN=test-server -keyout data/server.key -out data/server.crt -CA ca.crt -CAkey ca.key"
            " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )

    def run(self, line: str, *more: str) -> None:
        program, *arguments = line.split()
        command = [str(self.programs / program), *arguments, *more]
        done = subprocess.run(command, cwd=self.folder, user=self.user, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{program} failed: {done.stderr}")

    def settings(self, port: int) -> str:
        settings = f"-h 127.0.0.1 -p {port} -k {self.folder} -c max_connections=500 -c ssl=on"
        if not self.durable:
            settings += " -c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0"
        return settings

    def start(self) -> None:
        self.run("pg_ctl start -D data --wait --log=log --options", self.settings(self.port))

    def start_standby(self) -> int:
        """Starts a copy that replays nothing more, and returns its port."""
        port = free_port()
        self.run(f"pg_basebackup -D standby --checkpoint=fast --no-sync --dbname={self.url}/postgres")
        (self.folder / "standby/standby.signal").touch()
        self.run("pg_ctl start -D standby --wait --log=standby.log --options", self.settings(port))
        return port

    def crash(self, data: str = "data") -> None:
        """Stops it without a checkpoint, so that the next start has to recover."""
        if (self.folder / data / "postmaster.pid").exists():
            self.run(f"pg_ctl stop -D {data} --mode=immediate")


@contextmanager
def running(durable: bool = True) -> Iterator[Postgres]:
    # PostgreSQL refuses to run as root, and root's own temporary folder may be closed to another user.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="recuse-postgres-", dir="/tmp" if user else None) as scratch:
        server = Postgres(Path(scratch), user, durable)
        server.start()
        try:
            yield server
        finally:
            server.crash()
            server.crash("standby")


def in_memory() -> Path | None:
    """A container's shared memory is often too small for the tests' files."""
    shared = Path("/dev/shm")
    return shared if os.access(shared, os.W_OK) and shutil.disk_usage(shared).free > 1 << 30 else None


def main(command: list[str]) -> int:
    is_controlled = command == ["--control"]
    with running(durable=is_controlled) as server, tempfile.TemporaryDirectory(dir=in_memory()) as scratch:
        if is_controlled:
            print(server.url, flush=True)
            for line in sys.stdin:
                orders: dict[str, Callable[[], int | None]] = {
                    "crash": server.crash,
                    "start": server.start,
                    "standby": server.start_standby,
                }
                print(orders[line.strip()]() or "done", flush=True)
            return 0
        variables = {
            "RECUSE_TEST_POSTGRES": server.url,
            "RECUSE_TEST_POSTGRES_CA": str(server.folder / "ca.crt"),
            "RECUSE_TEST_POSTGRES_BIN": str(server.programs),
            "RECUSE_TEST_SCRATCH": scratch,
            "RECUSE_TEST_PYTHON": sys.executable,
        }
        return subprocess.call(command, env={**os.environ, **variables})


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    # So that the server is stopped when this script is.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))
