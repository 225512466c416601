"""The commands of docs/backups.md, pasted into a shell."""

import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest

import with_postgres

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/backups.md").read_text(), re.DOTALL)
BACK_UP, RESTORE, DROP, BACK_UP_SQLITE, RESTORE_SQLITE = BLOCKS
FORMAT_2 = ROOT / "tests/formats/2"
# A recorded database grows old, so a retraining is due.
NO_JOBS = {"RECUSE_NO_JOBS": "1"}


def paste(commands):
    done = subprocess.run(["bash", "-c", commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def sql(statement):
    return paste(f'psql --dbname="$PRIMARY_URL" --tuples-only --set=ON_ERROR_STOP=1 --command="{statement}"')


@pytest.fixture
def postgres(recuse, monkeypatch):
    with with_postgres.running(durable=False) as server:
        monkeypatch.setenv("PATH", str(server.programs), prepend=":")
        monkeypatch.setenv("PRIMARY_URL", f"{server.url}/postgres")
        recuse.environment["DATABASE_URL"] = f"{server.url}/postgres?pgbouncer=true"
        yield server


def fill(recuse):
    recuse.run("generate data --users 150 --items 40")
    recuse.run("import data")
    recuse.run("train --model mf --dimensions 8")
    recuse.run("keys create shop --role serve")


def change(recuse, server):
    """All but the last of these must outlive a restore."""
    server.unlearn(attribute="gender", users=["7"], limits={"min_ndcg_kept": 0}, **method_for(server))
    server.call("DELETE", "users/8")
    recuse.run("keys revoke shop")
    server.call("PUT", "items/later", {})


def method_for(server):
    """The recorded database has a module already."""
    return {} if server.call("GET", "modules")["items"] else {"method": "leace"}


def check(recuse, server):
    assert [one["attribute"] for one in server.call("GET", "users/7/embedding")["erased"]] == ["gender"]
    assert server.call("POST", "user-lookups", {"users": ["7", "8"]})["unknown"] == ["8"]
    assert recuse.json("keys list")[0]["revoked_at"]
    assert server.call("GET", "items/later", expect_success=False)["code"] == "not_found", "it is the backup"
    recuse.run("verify")


def test_postgresql_beside_another_schema_and_a_busy_replica(recuse, postgres, monkeypatch):
    monkeypatch.setenv("SCHEMA", "recuse")
    recuse.environment["RECUSE_SCHEMA"] = "recuse"
    sql("CREATE TABLE orders (number INT); INSERT INTO orders VALUES (1)")
    fill(recuse)
    with recuse.serving(key="admin") as server:
        paste(BACK_UP), paste(BACK_UP)
        sql("INSERT INTO orders VALUES (2)")
        change(recuse, server)

        done, unerased, objectors = threading.Event(), [], []

        def keep_busy():
            client = server.another_client()
            while not done.is_set():
                answer = client.call("GET", "users/7/recommendations")
                unerased.extend([answer] if answer["source"] == "model" and not answer["erased"] else [])
                route = f"users/objector-{len(objectors)}/profiling"
                if "request" in client.call("PUT", route, {"enabled": False}, expect_success=False):
                    objectors.append(route)

        traffic = threading.Thread(target=keep_busy)
        traffic.start()
        try:
            paste(RESTORE)
        finally:
            done.set()
            traffic.join()
        paste(DROP)
        check(recuse, server)
        assert not unerased and objectors
        assert not any(server.call("GET", route)["enabled"] for route in objectors)
    assert sql("SELECT COUNT(*) FROM orders") == "2"


def test_the_backup_says_at_once_if_its_tools_could_not_restore_it(recuse, postgres, monkeypatch):
    monkeypatch.setenv("SCHEMA", "public")
    recuse.run("migrate")
    with pytest.raises(AssertionError, match="may not restore"):
        paste(f"pg_restore() {{ echo 'pg_restore (PostgreSQL) 99.1'; }}\n{BACK_UP}")
    assert Path("recuse.backup").exists()


def test_postgresql_across_an_upgrade(recuse, postgres, monkeypatch):
    monkeypatch.setenv("SCHEMA", "public")
    recuse.environment |= NO_JOBS
    shutil.copy(FORMAT_2 / "postgres.backup", "recuse.backup")
    paste('pg_restore --no-owner --dbname="$PRIMARY_URL" recuse.backup')
    recuse.run("keys create shop --role serve")
    with recuse.serving(key="admin") as server:
        change(recuse, server)
        paste(RESTORE)
        check(recuse, server)
        paste(DROP), paste(BACK_UP), paste(RESTORE)
        check(recuse, server)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_sqlite(recuse, program, is_upgrade):
    program("sqlite3")
    if is_upgrade:
        recuse.environment |= NO_JOBS
        shutil.copy(FORMAT_2 / "sqlite.backup", "recuse.db")
        paste(BACK_UP_SQLITE)
        recuse.run("keys create shop --role serve")
    else:
        fill(recuse)
    with recuse.serving(key="admin") as server:
        if not is_upgrade:
            paste(BACK_UP_SQLITE), paste(BACK_UP_SQLITE)
        change(recuse, server)
    paste(RESTORE_SQLITE)
    with recuse.serving(key="admin") as server:
        check(recuse, server)
