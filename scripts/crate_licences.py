"""Finds the licence files of the Rust crates that the binary is made of."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

from library_licences import licences_in

MANIFEST = Path(__file__).resolve().parents[1] / "Cargo.toml"


def crate_licences() -> dict[Path, Path]:
    """Each licence file by a relative path that starts with its crate. Those that only tests use are left out."""
    command = ["cargo", "metadata", "--format-version=1", "--locked", "--filter-platform=host-tuple"]
    metadata = json.loads(subprocess.check_output([*command, f"--manifest-path={MANIFEST}"]))
    dependencies = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}

    used = set()
    waiting = [metadata["resolve"]["root"]]
    while waiting:
        crate = waiting.pop()
        used.add(crate)
        linked = (one["pkg"] for one in dependencies[crate] if any(use["kind"] is None for use in one["dep_kinds"]))
        waiting.extend(set(linked) - used)

    return {
        Path(f"{crate['name']}-{crate['version']}", file.name): file
        for crate in metadata["packages"]
        if crate["id"] in used and crate["source"]
        for file in licences_in(Path(crate["manifest_path"]).parent)
    }
