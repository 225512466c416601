#!/usr/bin/env python3
"""Installs libtorch, or a tool for the tests, from conda-forge, once, and prints the folder it is in.

Needs only Python 3: the installer, py-rattler, goes into a virtualenv of its own.
"""

from __future__ import annotations

import argparse
import asyncio
import fcntl
import os
import subprocess
import sys
import time
import venv
from pathlib import Path

RATTLER = "py-rattler==0.30.0"
PIP = ["install", "--quiet", "--disable-pip-version-check"]
# The libtorch version is the one that the `tch` crate in Cargo.toml was generated for.
PACKAGES = {
    "libtorch": ("libtorch-2.13.0", ["libtorch ==2.13.0 cpu*"]),
    "postgresql": ("postgresql-18-pgvector", ["postgresql 18.*", "pgvector >=0.8", "openssl"]),
    "checkers": ("checkers-1", ["cargo-deny 0.19.*", "kustomize 5.*"]),
    "kubernetes": ("kubernetes-1", ["kubernetes-server", "kubernetes-client", "etcd", "openssl"]),
    # PyPI's torch for Linux is the CUDA build, of several gigabytes.
    "python": ("python-4", ["python 3.12.*", "pip", "pytorch ==2.13.0 cpu*"]),
}
# Installed into that Python, for the examples, the browser test and the benchmarks. A change needs a new folder name.
PEERS = [
    *"cornac==3.0.1 faiss-cpu implicit==0.7.3 scikit-learn==1.10.*".split(),
    *"hatchling httpx jsonschema onnx onnxruntime psycopg[binary] pyyaml".split(),
    *"flask gunicorn pandas playwright pyarrow pytest safetensors".split(),
]
# What to expect of a package that a first build waits for.
SIZES = {"libtorch": "about 260 MB to download and 1.3 GB on disk"}
# Seconds between signs of life, where there is no terminal to draw progress bars on.
HEARTBEAT = 10


def home() -> Path:
    """Outside the checkout, since binaries link to it; for root, where other users can read it."""
    if chosen := os.environ.get("RECUSE_TOOLCHAIN"):
        return Path(chosen).resolve()
    if os.geteuid() == 0:
        return Path("/opt/recuse")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "recuse"


def say(message: str) -> None:
    """Standard output is kept for the folder's name."""
    print(message, file=sys.stderr, flush=True)


def run_installer(command: list[str | Path], what: str) -> None:
    start = time.monotonic()
    with subprocess.Popen(command, stdout=sys.stderr) as process:
        while process.returncode is None:
            try:
                process.wait(None if sys.stderr.isatty() else HEARTBEAT)
            except subprocess.TimeoutExpired:
                say(f"  still installing {what}, after {time.monotonic() - start:.0f} s")
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)


def virtualenv(name: str, *requirements: str) -> Path:
    """The `bin` folder of a virtualenv that holds the requirements."""
    folder = home() / name
    stamp, wanted = folder / ".installed", " ".join(requirements)
    if not stamp.exists() or stamp.read_text() != wanted:
        venv.create(folder, clear=True, with_pip=True)
        run_installer([folder / "bin/pip", *PIP, *requirements], wanted)
        stamp.write_text(wanted)
    return folder / "bin"


def provide(package: str) -> Path:
    """The prefix that holds the package, installed first if need be."""
    if package == "libtorch" and (own := os.environ.get("LIBTORCH")):
        return Path(own)
    prefix = home() / PACKAGES[package][0]
    stamp = prefix / ".installed"
    if stamp.exists():
        return prefix
    os.umask(0o022)
    home().mkdir(parents=True, exist_ok=True)
    with open(home() / ".lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another installation into {home()}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            size = f" ({SIZES[package]})" if package in SIZES else ""
            say(f"Installing {package} from conda-forge into {prefix}{size}.")
            say("This happens once. RECUSE_TOOLCHAIN chooses another folder.")
            python = virtualenv("installer", RATTLER) / "python"
            run_installer([python, __file__, package, "--install"], package)
            if package == "python":
                pip = [str(prefix / "bin/python"), "-m", "pip", *PIP, "--root-user-action=ignore"]
                run_installer([*pip, *PEERS], "the Python packages")
            stamp.touch()
            say(f"Installed {package}.")
    return prefix


async def install(package: str) -> None:
    """Runs inside the installer's virtualenv."""
    import rattler

    folder, specs = PACKAGES[package]
    say("  reading the package index")
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    say(f"  downloading and unpacking {len(records)} packages")
    await rattler.install(records, home() / folder, cache_dir=home() / "downloads", show_progress=sys.stderr.isatty())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", choices=[*PACKAGES, "linters"])
    parser.add_argument("--install", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.install:
        asyncio.run(install(args.package))
        # rattler's threads can crash an interpreter that is shutting down (PyO3/pyo3-async-runtimes#40).
        os._exit(0)
    elif args.package == "linters":
        print(virtualenv("linters", "ruff==0.17.8", "mypy==2.5.0", "httpx", "numpy", RATTLER))
    else:
        print(provide(args.package))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as failure:
        sys.exit(f"The installation failed (see above); run the command again to retry. {failure}")
