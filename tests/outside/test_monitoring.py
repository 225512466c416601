"""The metrics and the alert rules, in Prometheus's own hands."""

import json
import re
import subprocess
import time
import urllib.request
from pathlib import Path

from with_postgres import free_port

MONITORING = Path(__file__).parents[2] / "deploy/prometheus"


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


def test_prometheus_scrapes_the_service(recuse, program):
    address = f"127.0.0.1:{free_port()}"
    with recuse.serving() as server:
        job = {"job_name": "recuse", "static_configs": [{"targets": [server.url.removeprefix("http://")]}]}
        rules = [str(MONITORING / "alerts.yml")]
        settings = {"global": {"scrape_interval": "200ms"}, "scrape_configs": [job], "rule_files": rules}
        Path("prometheus.yml").write_text(json.dumps(settings))
        flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=series", f"--web.listen-address={address}"]
        with subprocess.Popen([program("prometheus"), *flags], stderr=subprocess.PIPE, text=True) as prometheus:
            try:
                assert any("Server is ready" in line for line in prometheus.stderr)
                deadline, found = time.monotonic() + 120, []
                while not found and time.monotonic() < deadline:
                    answer = urllib.request.urlopen(f"http://{address}/api/v1/query?query=recuse_database_up")
                    found = json.load(answer)["data"]["result"]
            finally:
                prometheus.kill()
    assert [series["value"][1] for series in found] == ["1"]
