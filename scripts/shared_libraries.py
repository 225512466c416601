"""Finds the shared libraries of a libtorch folder that a binary loads."""

from __future__ import annotations

import re
import subprocess
from pathlib import Path

# glibc must match the machine's own loader, so it is never bundled.
GLIBC = re.compile(r"(ld-linux[\w-]*|lib(c|m|mvec|dl|rt|pthread|resolv|util))\.so\.\d+")
# PyTorch's own downloads of libtorch take these from the system. conda-forge's build brings them.
SYSTEM_RUNTIMES = {"libstdc++.so.6", "libgcc_s.so.1", "libgomp.so.1", "libz.so.1"}
# MKL opens the kernels that suit the processor it runs on. Its core library names them all.
MKL_KERNEL = re.compile(rb"libmkl_(?:def|mc\d*|avx\w*|vml_\w+)\.so(?:\.\d+)?")
# What MKL's single dynamic library opens. A libtorch that is linked to the layers themselves names its own.
MKL_LAYERS = ["core", "intel_lp64", "gnu_thread", "intel_thread"]


class MissingError(Exception):
    """Something that the archive needs is not there."""


def readelf(option: str, path: Path) -> str:
    try:
        done = subprocess.run(["readelf", "--wide", option, path], capture_output=True, text=True)
    except FileNotFoundError:
        raise MissingError("readelf is not on the PATH; install binutils") from None
    if done.returncode:
        raise MissingError(f"cannot read {path}: {done.stderr.strip()}")
    return done.stdout


def dynamic_entries(path: Path, tag: str) -> list[str]:
    """The values in the file's dynamic section whose tag matches the pattern."""
    return re.findall(rf"\((?:{tag})\).*?\[(.*)\]", readelf("--dynamic", path))


def run_path(binary: Path) -> list[str]:
    return [folder for entry in dynamic_entries(binary, "RUNPATH|RPATH") for folder in entry.split(":")]


def glibc_needed(files: list[Path]) -> str:
    """The newest version of glibc that any of the files takes a symbol from."""
    text = "".join(readelf("--version-info", path) for path in files)
    versions: list[str] = re.findall(r"Name: GLIBC_([\d.]+)", text)
    return max(versions, key=lambda version: [int(part) for part in version.split(".")])


def opened_at_run_time(library: Path) -> list[str]:
    """What the library loads with dlopen, which its dynamic section does not show."""
    stem, _, version = library.name.partition(".so")
    if stem == "libmkl_core":
        return [name.decode() for name in MKL_KERNEL.findall(library.read_bytes())]
    if stem == "libmkl_rt":
        return [*(f"libmkl_{layer}.so{version}" for layer in MKL_LAYERS), "libiomp5.so"]
    if stem == "libtorch_cuda":
        raise MissingError("the libraries that a CUDA libtorch opens as it runs are not known; use `make install`")
    return []


def needed_libraries(binary: Path, folder: Path) -> tuple[dict[str, Path], set[str]]:
    """The file in `folder` for each name that is loaded, and the names besides glibc's that are left to the system."""
    bundled: dict[str, Path] = {}
    from_system: set[str] = set()
    pending = [(name, binary) for name in dynamic_entries(binary, "NEEDED")]
    while pending:
        name, needed_by = pending.pop()
        if name in bundled or GLIBC.fullmatch(name):
            continue

        library = folder / name
        if library.is_file():
            bundled[name] = library.resolve()
            dependencies = dynamic_entries(library, "NEEDED") + opened_at_run_time(bundled[name])
            pending += [(dependency, library) for dependency in dependencies]
        elif name in SYSTEM_RUNTIMES:
            from_system.add(name)
        else:
            raise MissingError(f"{needed_by.name} needs {name}, which is not in {folder}")
    return bundled, from_system
