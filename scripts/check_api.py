#!/usr/bin/env python3
"""Holds `recuse demo` against its own specification, with calls that Schemathesis generates.

scripts/check_api.py target/release/recuse
"""

from __future__ import annotations

import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import toolchain
from service import Recuse

CONFIGURATION = Path(__file__).resolve().parents[1] / "tests/schemathesis.toml"


def main(binary: Path) -> int:
    schemathesis = toolchain.virtualenv("schemathesis", "schemathesis==4.32.5") / "schemathesis"
    key = secrets.token_hex(16)
    with tempfile.TemporaryDirectory() as scratch, Recuse(binary, Path(scratch)).serving("demo", key) as server:
        command = [str(schemathesis), f"--config-file={CONFIGURATION}", "run", f"{server.url}/openapi.yaml"]
        return subprocess.run(command, cwd=scratch, env=os.environ | {"RECUSE_ADMIN_KEY": key}).returncode


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve()))
