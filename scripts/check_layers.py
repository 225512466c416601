#!/usr/bin/env python3
"""Fails if Rust files or folders import each other in a circle, or a crate depends on what its layer must not know.

Cargo already forbids cycles between crates. Within one, an import counts as an edge to the file that
defines the name, whichever `mod.rs` passes it on.
"""

from __future__ import annotations

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
EDGE_CRATES = {"axum", "clap", "utoipa"}
WITHOUT_LIBTORCH = {"core", "formats", "store"}
USE = re.compile(r"^(pub )?use ([^;]+);", re.MULTILINE)
UNIT_TESTS = "#[cfg(test)]\nmod tests {"

Module = tuple[str, ...]


def leaves(tree: str) -> Iterator[Module]:
    """The paths of a `use` tree, such as `a::{b, c::{d, e}}`."""
    prefixes: list[Module] = [()]
    path: Module = ()
    for token in [*re.findall(r"[\w*]+(?: as \w+)?|[{},]", tree), ","]:
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token in ",}":
            if path:
                yield prefixes[-1] + path
            if token == "}":
                prefixes.pop()
        path = () if token in "{,}" else (*path, token.split(" as ")[0])


class Crate:
    def __init__(self, source: Path) -> None:
        self.texts: dict[Module, str] = {}
        for file in source.rglob("*.rs"):
            parts = file.relative_to(source).with_suffix("").parts
            module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
            self.texts[module] = file.read_text().split(UNIT_TESTS)[0]

    def uses(self, module: Module, *, public: bool) -> Iterator[Module]:
        """From the crate's root. Those of other crates are left out."""
        for visibility, tree in USE.findall(self.texts[module]):
            if bool(visibility) == public:
                for first, *rest in leaves(tree):
                    start = {"crate": (), "super": module[:-1], "self": module}.get(first, (*module, first))
                    if start in self.texts:
                        yield (*start, *(name for name in rest if name != "self"))

    def definer(self, path: Module) -> Module:
        module = next(path[:end] for end in range(len(path), -1, -1) if path[:end] in self.texts)
        passed_on = (origin for origin in self.uses(module, public=True) if (*module, origin[-1]) == path)
        origin = next(passed_on, None)
        return self.definer(origin) if origin else module

    def cycles(self) -> Iterator[str]:
        """Among the files, and among the files and folders that stand side by side."""
        files: dict[Module, set[Module]] = defaultdict(set)
        siblings: dict[Module, set[Module]] = defaultdict(set)
        for module in self.texts:
            for target in {self.definer(path) for path in self.uses(module, public=False)} - {module}:
                files[module].add(target)
                for depth, (own, other) in enumerate(zip(module, target, strict=False), start=1):
                    if own != other:
                        siblings[module[:depth]].add(target[:depth])
                        break
        for graph in (files, siblings):
            try:
                TopologicalSorter(graph).prepare()
            except CycleError as error:
                yield " <- ".join("::".join(module) or "lib" for module in error.args[1])


def dependencies(crate: str) -> set[str]:
    command = ["cargo", "tree", "--locked", "--package", f"recuse-{crate}", "--prefix", "none"]
    listing = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    return {line.split()[0] for line in listing.splitlines() if line}


def faults() -> Iterator[str]:
    crates = sorted((ROOT / "crates").iterdir())
    for folder in [ROOT, *crates]:
        for cycle in Crate(folder / "src").cycles():
            yield f"{(folder / 'src').relative_to(ROOT)} has a cycle: {cycle}"
    for folder in crates:
        barred = EDGE_CRATES | ({"torch-sys"} if folder.name in WITHOUT_LIBTORCH else set())
        for name in sorted(barred & dependencies(folder.name)):
            yield f"crates/{folder.name} must not depend on {name}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or 0)
