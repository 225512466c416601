"""The folder that `make dist` packs."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import toolchain
from service import Recuse

SCRIPT = Path(__file__).parents[2] / "scripts/dist.py"


@pytest.fixture
def prefix() -> Path:
    return toolchain.provide("libtorch").resolve()


def stage(binary: Path, prefix: Path, output: Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, SCRIPT, binary, prefix, output, "--no-archive"]
    return subprocess.run(command, capture_output=True, text=True)


def mapped_libraries(process_id: int) -> set[Path]:
    lines = Path(f"/proc/{process_id}/maps").read_text().splitlines()
    paths = {Path(line.split(maxsplit=5)[-1]) for line in lines}
    return {path for path in paths if ".so" in path.suffixes}


def test_the_folder_serves_unlearns_and_withdraws_from_elsewhere(recuse: Recuse, prefix: Path, tmp_path: Path) -> None:
    staged = stage(recuse.binary, prefix, tmp_path / "dist")
    assert staged.returncode == 0, staged.stderr
    (folder,) = (tmp_path / "dist").glob("recuse-*-linux-*")
    folder = folder.rename(tmp_path / "some other place")
    assert (folder / "LICENSE").is_file()
    assert list(folder.glob("licenses/tokio-1.*/LICENSE"))
    assert not list(folder.glob("licenses/jsonschema-*")), "only the tests use this crate"
    assert all(path.resolve().is_relative_to(folder) for path in folder.rglob("*")), "a link leads out of the folder"

    moved = Recuse(folder / "bin/recuse", tmp_path)
    moved.environment = {}
    moved.run("generate data --users 400 --items 80")
    with moved.serving("serve --data data") as server:
        before = server.call("GET", "users/1/recommendations")
        request = server.unlearn(attribute="gender", params={"steps": 10}, limits={"min_ndcg_kept": 0})
        erased = server.call("GET", "users/1/recommendations")
        server.call("DELETE", f"unlearning-requests/{request['id']}")
        after = server.call("GET", "users/1/recommendations")
        libraries = mapped_libraries(server.process.pid)

    assert [module["attribute"] for module in erased["erased"]] == ["gender"]
    assert erased["items"] != before["items"]
    assert after == before

    assert folder / "lib/recuse/libtorch_cpu.so" in libraries
    assert [path for path in libraries if path.is_relative_to(prefix)] == []
    # pytest keeps the folders of its last runs, and this one takes a gigabyte.
    shutil.rmtree(folder)


@pytest.mark.parametrize("missing", ["libc10.so", "libmkl_avx512.so*"])
def test_a_missing_library_is_named_and_nothing_is_written(
    recuse: Recuse, prefix: Path, tmp_path: Path, missing: str
) -> None:
    left_out = list((prefix / "lib").glob(missing))
    if not left_out:
        pytest.skip(f"this libtorch has no {missing}")
    incomplete = tmp_path / "libtorch"
    (incomplete / "lib").mkdir(parents=True)
    for library in set((prefix / "lib").iterdir()) - set(left_out):
        (incomplete / "lib" / library.name).symlink_to(library)

    staged = stage(recuse.binary, incomplete, tmp_path / "dist")
    assert staged.returncode == 1
    assert f"needs {missing.rstrip('*')}" in staged.stderr
    assert not (tmp_path / "dist").exists()
