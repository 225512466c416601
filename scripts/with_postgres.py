#!/usr/bin/env python3
"""Runs a command beside a throwaway PostgreSQL on loopback, whose URL it finds in RECUSE_TEST_POSTGRES."""

from __future__ import annotations

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import toolchain


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def main(command: list[str]) -> int:
    programs = toolchain.provide("postgresql") / "bin"
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    # Root's own temporary folder may be closed to that user.
    with tempfile.TemporaryDirectory(prefix="recuse-postgres-", dir="/tmp" if user else None) as scratch:
        folder, port, password = Path(scratch), free_port(), secrets.token_hex(16)
        (folder / "password").write_text(password)
        if user:
            for path in (folder, folder / "password"):
                shutil.chown(path, user)

        def postgres(program: str, *arguments: str) -> None:
            line = [str(programs / program), "--pgdata=data", *arguments]
            subprocess.run(line, check=True, cwd=folder, user=user, stdout=subprocess.DEVNULL)

        postgres("initdb", "--username=recuse", "--pwfile=password", "--auth=scram-sha-256", "--no-locale", "-EUTF8")
        settings = f"-h 127.0.0.1 -p {port} -k '' -c max_connections=500"
        postgres("pg_ctl", "start", "--wait", "--log=log", "--options", settings)
        try:
            url = f"postgres://recuse:{password}@127.0.0.1:{port}"
            return subprocess.call(command, env={**os.environ, "RECUSE_TEST_POSTGRES": url})
        finally:
            postgres("pg_ctl", "stop", "--mode=immediate")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(f"usage: {sys.argv[0]} COMMAND...")
    # So that the server is stopped when this script is.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    sys.exit(main(sys.argv[1:]))
