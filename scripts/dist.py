#!/usr/bin/env python3
"""Packs the binary and the libraries that it loads into a folder that runs from anywhere, and a .tar.gz of it."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from crate_licences import crate_licences
from library_licences import licence_files
from shared_libraries import MissingError, glibc_needed, needed_libraries, run_path

CHECKOUT = Path(__file__).resolve().parents[1]
PROJECT_LICENCE = CHECKOUT / "LICENSE"
DASHBOARD_LICENCES = {Path("preact/LICENSE"): CHECKOUT / "src/http/dashboard/vendor/preact.LICENSE"}
LIBRARY_FOLDER = "lib/recuse"
# build.rs puts this first in the binary's run path.
RELATIVE_RUN_PATH = f"$ORIGIN/../{LIBRARY_FOLDER}"
# gzip's own default. Python's, 9, takes several times as long.
GZIP_LEVEL = 6
MEGABYTE = 1_000_000


def version_of(binary: Path) -> str:
    done = subprocess.run([binary, "--version"], capture_output=True, text=True)
    if done.returncode:
        raise MissingError(f"{binary} does not run: {done.stderr.strip()}")
    return done.stdout.split()[1]


def copy(source: Path, target: Path, mode: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(mode)


def copy_libraries(libraries: dict[str, Path], folder: Path) -> None:
    for file in set(libraries.values()):
        copy(file, folder / file.name, 0o755)
    # A second name stays a link: a copy of the OpenMP runtime would be loaded as a second runtime.
    for name, file in libraries.items():
        if name != file.name:
            (folder / name).symlink_to(file.name)


def stage(binary: Path, prefix: Path, output: Path) -> Path:
    """Makes the folder. Everything is looked for before anything is written."""
    if run_path(binary)[:1] != [RELATIVE_RUN_PATH]:
        raise MissingError(f"the run path of {binary} does not start with {RELATIVE_RUN_PATH}; run `make build`")
    libraries, from_system = needed_libraries(binary, prefix / "lib")
    files = set(libraries.values())
    licences = licence_files(prefix, {file.name for file in files}) | crate_licences() | DASHBOARD_LICENCES

    folder = output / f"recuse-{version_of(binary)}-linux-{platform.machine()}"
    if folder.exists():
        shutil.rmtree(folder)
    copy(binary, folder / "bin/recuse", 0o755)
    copy_libraries(libraries, folder / LIBRARY_FOLDER)
    copy(PROJECT_LICENCE, folder / "LICENSE", 0o644)
    for name, file in licences.items():
        copy(file, folder / "licenses" / name, 0o644)

    size = sum(file.stat().st_size for file in [binary, *files]) // MEGABYTE
    needs = [f"glibc {glibc_needed([binary, *files])} or later", *sorted(from_system)]
    print(f"{folder}: {size} MB, with {len(files)} libraries. It needs {', '.join(needs)}.", flush=True)
    return folder


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    return member


def compress(folder: Path) -> None:
    archive = folder.with_name(f"{folder.name}.tar.gz")
    # An interrupted run must not leave half an archive under the real name.
    partial = folder.with_name(f"{archive.name}.partial")
    print("Compressing, which takes a minute or so", file=sys.stderr)
    with tarfile.open(partial, "w:gz", compresslevel=GZIP_LEVEL) as tar:
        tar.add(folder, folder.name, filter=owned_by_root)
    partial.replace(archive)
    print(f"{archive}: {archive.stat().st_size // MEGABYTE} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the built recuse")
    parser.add_argument("prefix", type=Path, help="the libtorch that it was built against: the folder that holds lib")
    parser.add_argument("output", type=Path, help="where to put the folder and the archive")
    parser.add_argument("--no-archive", action="store_true", help="make only the folder")
    args = parser.parse_args()

    # Whoever unpacks it, other users must be able to run it.
    os.umask(0o022)
    folder = stage(args.binary.resolve(), args.prefix, args.output)
    if not args.no_archive:
        compress(folder)


if __name__ == "__main__":
    try:
        main()
    except (MissingError, OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"Cannot make the archive: {failure}")
