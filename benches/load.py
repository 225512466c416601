"""HTTP load from wrk."""

from __future__ import annotations

import json
import re
import subprocess
from pathlib import Path

# As in ML-1M.
USERS = 6040
LIST = "/v1/users/%d/recommendations"
CONNECTIONS = 64


def wrk(folder: Path, url: str, path: str) -> float:
    """Answers per second, with the users in turn."""
    script = f"""local all, turn = {{}}, 0
        function init() for user = 1, {USERS} do all[user] = wrk.format(nil, string.format("{path}", user)) end end
        function request() turn = turn % {USERS} + 1; return all[turn] end"""
    return run_script(folder, url, script, CONNECTIONS)


def wrk_posting(folder: Path, url: str, body: object, connections: int = CONNECTIONS) -> float:
    """Answers per second to the same POST."""
    content = json.dumps(body, separators=(",", ":"))
    script = f"""wrk.method = "POST"
        wrk.headers["Content-Type"] = "application/json"
        wrk.body = [==[{content}]==]"""
    return run_script(folder, url, script, connections)


def run_script(folder: Path, url: str, script: str, connections: int) -> float:
    (folder / "load.lua").write_text(script)
    command = ["wrk", "-t1", f"-c{connections}", "-d2", "-s", str(folder / "load.lua"), url]
    said = subprocess.check_output(command, text=True)
    if "Non-2xx" in said:
        raise RuntimeError(said)
    return float(re.findall(r"Requests/sec:\s*(\S+)", said)[0])
