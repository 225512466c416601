"""Finds the licence files of the libraries that are taken from a libtorch folder."""

from __future__ import annotations

import json
import sys
from pathlib import Path

from shared_libraries import MissingError

LICENCE_NAMES = ("license", "licence", "notice", "copying", "copyright")


def files_under(folder: Path) -> dict[Path, Path]:
    return {path.relative_to(folder): path for path in folder.rglob("*") if path.is_file()}


def licences_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.is_file() and path.name.lower().startswith(LICENCE_NAMES)]


def conda_licences(prefix: Path, libraries: set[str]) -> dict[Path, Path]:
    found: dict[Path, Path] = {}
    for path in (prefix / "conda-meta").glob("*.json"):
        package = json.loads(path.read_text())
        if not any(f"lib/{name}" in package["files"] for name in libraries):
            continue

        # Most packages leave their licences in the download cache. GCC's install theirs.
        cache = Path(package["extracted_package_dir"])
        licences = files_under(cache / "info/licenses")
        installed = [prefix / name for name in package["files"] if name.startswith("share/licenses/")]
        licences.update({Path(file.name): file for file in installed})
        if not licences:
            raise MissingError(f"the licence of {package['name']} is not in {cache}; install {prefix} afresh")

        folder = Path(f"{package['name']}-{package['version']}")
        found.update({folder / name: file for name, file in licences.items()})
    return found


def licence_files(prefix: Path, libraries: set[str]) -> dict[Path, Path]:
    """Each licence file that covers one of the libraries, by a relative path that starts with its package."""
    if (prefix / "conda-meta").is_dir():
        return conda_licences(prefix, libraries)

    files = licences_in(prefix)
    if not files:
        print(f"Warning: {prefix} has no LICENSE file. Add one before you pass the archive on.", file=sys.stderr)
    return {Path("libtorch", path.name): path for path in files}
