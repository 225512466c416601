"""Tests that need other people's software: `implicit`, cornac, PyTorch, pyarrow, Chromium and Prometheus."""

import os
import shutil
from pathlib import Path

import pytest

from service import Recuse


@pytest.fixture
def recuse(tmp_path, monkeypatch):
    """The binary in an empty folder. It is on the PATH too, for the examples."""
    binary = Path(os.environ["RECUSE_BIN"]).resolve()
    monkeypatch.setenv("PATH", f"{binary.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.chdir(tmp_path)
    recuse = Recuse(binary, tmp_path)
    # On data this small, a second thread only spins.
    recuse.environment["RECUSE_THREADS"] = "1"
    return recuse


@pytest.fixture
def real_data():
    if not os.environ.get("RECUSE_TEST_DATA"):
        pytest.skip("needs RECUSE_TEST_DATA")
    return Path(os.environ["RECUSE_TEST_DATA"])


@pytest.fixture
def program():
    """Finds one of the named programs on the PATH, or skips the test."""

    def find(*names):
        return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]} on the PATH")

    return find
