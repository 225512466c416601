"""Headless Chromium, and a service for it to look at."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from steps import prepare

from service import Recuse

PATIENCE_MS = float(os.environ.get("RECUSE_TEST_PATIENCE", 120)) * 1000


@pytest.fixture(scope="session")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium or pytest.skip("needs chromium on the PATH"))


@pytest.fixture
def page(browser):
    """It confirms every question and keeps every message. Nothing on it may fail, or load from elsewhere."""
    page = browser.new_page()
    page.messages = []
    page.set_default_timeout(PATIENCE_MS)
    faults = []
    page.on("dialog", lambda dialog: (page.messages.append(dialog.message), dialog.accept()))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
    yield page
    page.close()
    assert not [fault for fault in faults if not str(fault).startswith(("data:", "blob:"))] and "1" not in page.messages


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    original = Recuse(Path(os.environ["RECUSE_BIN"]).resolve(), tmp_path_factory.mktemp("prepared"))
    prepare(original)
    return original.folder


@pytest.fixture
def stored(recuse, prepared):
    shutil.copytree(prepared, recuse.folder, dirs_exist_ok=True)
    return recuse


@pytest.fixture
def server(stored, page):
    with stored.serving() as server:
        page.goto(server.url)
        yield server
