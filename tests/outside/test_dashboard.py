"""The dashboard and the API viewer in headless Chromium."""

import pytest
from playwright.sync_api import expect, sync_playwright

HTML_TITLE = "<img src=x onerror=alert(1)><b>Bold</b>"


@pytest.fixture
def page(program):
    """A page that confirms every question, and on which nothing may fail or load from elsewhere."""
    chromium, faults = program("chromium", "chromium-browser", "google-chrome"), []
    expect.set_options(timeout=120_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1") or faults.append(request.url))
        yield page
    assert not [fault for fault in faults if not str(fault).startswith(("data:", "blob:"))]


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def look_up(page, user):
    go(page, "Users")
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    top = page.locator("section", has_text="Top 10").locator("tbody tr")
    expect(top).to_have_count(10)
    return top.all_inner_texts()


def test_a_request_is_filed_seen_and_withdrawn_and_users_text_stays_text(recuse, page):
    recuse.run("generate data --users 1200 --items 240")
    with recuse.serving("serve --data data") as server:
        for item in server.items(1):
            server.call("PUT", f"items/{item}", {"title": HTML_TITLE})
        page.goto(server.url)
        expect(page.get_by_text("No request has been filed.")).to_be_visible()
        original = look_up(page, "1")
        assert HTML_TITLE in original[0] and page.locator("main img, main b").count() == 0

        go(page, "Erasure")
        page.get_by_label("Reason").fill(HTML_TITLE)
        page.get_by_label("User ids").fill(",")
        page.get_by_role("button", name="File the request").click()
        expect(page.get_by_role("alert")).to_contain_text("users: expected 1 to")
        page.get_by_label("User ids").fill("")
        page.get_by_label("Attribute").select_option("gender")
        page.get_by_label("Reason").press("Enter")
        expect(page.get_by_role("heading", level=1)).to_have_text("Erase gender for everyone active")
        expect(page.get_by_text("the attribute now shows most in")).to_be_visible()
        expect(page.locator(".plot .dot.after")).to_have_count(17)
        assert look_up(page, "1") != original
        expect(page.get_by_role("link", name="gender (module 1)")).to_be_visible()

        go(page, "Report")
        expect(page.frame_locator("iframe").get_by_text(HTML_TITLE)).to_be_visible()
        go(page, "Erasure")
        page.get_by_role("button", name="Withdraw").press("Enter")
        expect(page.get_by_text("withdrawn")).to_be_visible()
        assert look_up(page, "1") == original
        assert look_up(page, "a/b?c#<d>") != original

        server.call("POST", "modules?wait=200", {"attribute": "gender", "method": "leace"})
        go(page, "Versions")
        page.get_by_role("button", name="Activate").click()
        expect(page.get_by_role("row", name="module 1")).to_contain_text("idle")

        page.set_viewport_size({"width": 360, "height": 700})
        for view in ("Erasure", "Users", "Versions", "Events", "Report"):
            go(page, view)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    page.get_by_role("link", name="Events").click()
    expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")


def test_the_dashboard_asks_for_the_key_and_the_viewer_works_offline(recuse, page):
    with recuse.serving("serve --admin-key=right --read-key=reader") as server:
        page.goto(server.url)
        for key, refusal in ("wrong", "neither the admin key"), ("reader", "needs the admin key"):
            page.get_by_label("Admin key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_role("alert")).to_contain_text(refusal)
        page.get_by_label("Admin key").fill("right")
        page.keyboard.press("Enter")
        expect(page.get_by_text("There are none. Import labels")).to_be_visible()

        page.get_by_role("link", name="API").click()
        page.get_by_text("Ask to stop using an attribute").click()
        expect(page.get_by_text("curl -X POST localhost:8080/v1/unlearning-requests")).to_be_visible()
