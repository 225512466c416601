"""The log, the metrics, the alert rules and the dashboard, in Prometheus's own hands."""

import json
import re
import subprocess
import time
import urllib.parse
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import with_postgres

DEPLOY = Path(__file__).parents[2] / "deploy"
MONITORING = DEPLOY / "prometheus"
REPLICA_CONNECTIONS = 12


def test_promtool_accepts_the_metrics_and_the_rules_and_every_rule_reads_a_real_metric(recuse, program):
    promtool = program("promtool")
    recuse.run("generate data --users 200 --items 60")
    with recuse.serving("serve --data data") as server:
        server.unlearn(attribute="gender", method="leace", limits={"min_ndcg_kept": 0})
        server.call("POST", "modules/1/activate")
        origin = [0] * len(server.call("GET", "users/1/embedding")["vector"])
        server.call("POST", "erase", {"model_version": 1, "rows": [{"vector": origin}] * 200})
        metrics = urllib.request.urlopen(f"{server.url}/metrics").read().decode()
    subprocess.run([promtool, "check", "metrics"], input=metrics, text=True, check=True)
    subprocess.run([promtool, "check", "config", "prometheus.yml"], cwd=MONITORING, check=True)
    subprocess.run([promtool, "test", "rules", "alerts.test.yml"], cwd=MONITORING, check=True)
    named = set(re.findall(r"recuse_[a-z_]+", (MONITORING / "alerts.yml").read_text()))
    assert len(named) > 4 and named <= set(re.findall(r"^recuse_[a-z_]+", metrics, re.MULTILINE))


@contextmanager
def prometheus_on(program, server):
    """With the shipped rules, but for their waits. Yields a function that asks until a query has a result."""
    address = f"127.0.0.1:{with_postgres.free_port()}"
    Path("alerts.yml").write_text(re.sub(r"for: \d+m", "for: 0m", (MONITORING / "alerts.yml").read_text()))
    job = {"job_name": "recuse", "static_configs": [{"targets": [server.url.removeprefix("http://")]}]}
    intervals = {"scrape_interval": "1s", "evaluation_interval": "200ms"}
    settings = {"global": intervals, "scrape_configs": [job], "rule_files": ["alerts.yml"]}
    Path("prometheus.yml").write_text(json.dumps(settings))

    def await_result(query):
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline:
            server.items(1)
            answer = urllib.request.urlopen(f"http://{address}/api/v1/query?query={urllib.parse.quote(query)}")
            if any(series["value"][1] != "NaN" for series in json.load(answer)["data"]["result"]):
                return True
        return False

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", f"--web.listen-address={address}"]
    with subprocess.Popen([program("prometheus"), *flags], stderr=subprocess.PIPE, text=True) as prometheus:
        try:
            assert any("Server is ready" in line for line in prometheus.stderr)
            yield await_result
        finally:
            prometheus.kill()


def test_every_panel_has_data_and_a_locked_table_shows_in_the_log_a_metric_and_an_alert(recuse, program, capfd):
    recuse.run("generate data --users 200 --items 60")
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    with with_postgres.running(durable=False) as postgres:
        url = recuse.environment["DATABASE_URL"] = f"{postgres.url}/postgres"
        with (
            recuse.serving("serve --data data --database-timeout-ms 600 --log-json", key="admin") as server,
            prometheus_on(program, server) as await_result,
        ):
            server.unlearn(attribute="gender", method="leace", limits={"min_ndcg_kept": 0})
            for query in (target["expr"] for panel in panels for target in panel["targets"]):
                assert await_result(query.replace("$__rate_interval", "1m")), query
            assert await_result('absent(ALERTS{alertname=~"RecuseFallingBack|RecuseNoWorker"})')

            psql = [postgres.programs / "psql", "-XAtq", url]
            with subprocess.Popen(psql, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as session:
                print("BEGIN; LOCK state; SELECT 1;", file=session.stdin, flush=True)
                session.stdout.readline()
                call_id = str(uuid.uuid4())
                headers = {"X-Request-Id": call_id, "Authorization": "Bearer admin"}
                call = urllib.request.Request(f"{server.url}/v1/users/1/recommendations", headers=headers)
                assert json.load(urllib.request.urlopen(call))["source"] == "popular"
                # Enough more to pass 1% of the lists that the waits ask for.
                server.call("POST", "recommendations", {"users": list(range(1000))})

            assert await_result('recuse_lists_total{source="popular",reason="unavailable"} >= 1001')
            assert await_result('ALERTS{alertname="RecuseFallingBack",alertstate="firing"}')

            routes = ["events", "users/1/recommendations", "settings", "users/2"] * 20
            with ThreadPoolExecutor(40) as crowd:
                assert all(crowd.map(lambda route: server.another_client().call("GET", route), routes))
            count = "SELECT COUNT(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
            assert 8 <= int(subprocess.check_output([*psql, "-c", count])) <= REPLICA_CONNECTIONS

    (line,) = (json.loads(line)["fields"] for line in capfd.readouterr().err.splitlines() if call_id in line)
    assert line["message"] == "slow call, answered" and {"vector", "erasure", "scan"} < set(line)
    assert re.fullmatch(r"[6-9]\d\d[.\d]*ms|[.\d]+s", line["database"])


def test_the_manifests_stop_old_pods_first_and_stay_within_the_default_connections():
    replicas, workers = ((DEPLOY / f"kubernetes/{name}.yaml").read_text() for name in ("replicas", "workers"))
    assert "type: Recreate" in replicas and "type: Recreate" in workers
    most_replicas = int(re.search(r"maxReplicas: (\d+)", replicas)[1]) + 1
    most_others = int(re.search(r"replicas: (\d+)", workers)[1]) + 2
    assert most_replicas * REPLICA_CONNECTIONS + most_others * 9 <= 97
