"""HTTP load from wrk."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

# As in ML-1M.
USERS = 6040
LIST = "/v1/users/%d/recommendations"


def wrk(folder: Path, url: str, path: str) -> float:
    """Answers per second, with the users in turn."""
    (folder / "users.lua").write_text(
        f"""local all, turn = {{}}, 0
        function init() for user = 1, {USERS} do all[user] = wrk.format(nil, string.format("{path}", user)) end end
        function request() turn = turn % {USERS} + 1; return all[turn] end"""
    )
    said = subprocess.check_output(["wrk", "-t1", "-c64", "-d2", "-s", folder / "users.lua", url], text=True)
    if "Non-2xx" in said:
        raise RuntimeError(said)
    return float(re.findall(r"Requests/sec:\s*(\S+)", said)[0])
