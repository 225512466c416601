"""The service behind PgBouncer."""

import os
import subprocess
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

import with_postgres
from service import Recuse


@contextmanager
def bouncer(program, postgres, settings):
    """Two sessions on the server for all the clients. Yields its URL."""
    port = with_postgres.free_port()
    (postgres.folder / "users.txt").write_text(f'"recuse" "{urlsplit(postgres.url).password}"\n')
    (postgres.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = users.txt\nlog_connections = 0\nlog_disconnections = 0\n{settings}"
    )
    command = [program, "pgbouncer.ini"]
    with subprocess.Popen(command, cwd=postgres.folder, user=postgres.user, stderr=subprocess.PIPE, text=True) as run:
        try:
            assert any("process up" in line for line in run.stderr)
            yield f"{postgres.url.rpartition(':')[0]}:{port}/postgres"
        finally:
            run.kill()


def test_it_migrates_imports_and_erases_in_transaction_mode(recuse, program, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/sbin")
    pgbouncer = program("pgbouncer")
    recuse.run("generate data --users 200 --items 60")
    with with_postgres.running() as postgres:
        with bouncer(pgbouncer, postgres, "") as url, pytest.raises(RuntimeError, match="ignore_startup_parameters"):
            Recuse(recuse.binary, recuse.folder, url).run("migrate")

        settings = "pool_mode = transaction\ndefault_pool_size = 2\nignore_startup_parameters = extra_float_digits"
        with bouncer(pgbouncer, postgres, settings) as url:
            pooled = Recuse(recuse.binary, recuse.folder, f"{url}?pgbouncer=true")
            pooled.environment["RECUSE_SCHEMA"] = "ours"
            pooled.run("import data")
            pooled.run("train --model mf")
            with pooled.serving() as writer, pooled.serving("serve --no-jobs") as reader:
                before = reader.call("GET", "users/1/recommendations")
                request = writer.unlearn(attribute="gender", method="leace", limits={"min_ndcg_kept": 0})
                assert reader.call("GET", "users/1/recommendations")["erased"]
                writer.call("DELETE", f"unlearning-requests/{request['id']}")
                assert reader.call("GET", "users/1/recommendations") == before

                writer.interact(1, [before["items"][0]["item_id"]])
                assert reader.items(1)[0] == before["items"][1]["item_id"]

            # The second of these meets the first one's prepared statements, if the first meets none.
            unaware = Recuse(recuse.binary, recuse.folder, url)
            with pytest.raises(RuntimeError, match="pgbouncer=true"):
                unaware.run("keys list --schema ours"), unaware.run("keys list --schema ours")
            with pytest.raises(RuntimeError, match="pgbouncer=true"):
                unaware.run("migrate --schema other")
