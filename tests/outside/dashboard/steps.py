"""What a person does on the dashboard."""

from playwright.sync_api import expect

QUICK = {"method": "leace", "limits": {"min_ndcg_kept": 0}}


def go(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(view)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def look_up(page, user):
    go(page, "Users")
    page.get_by_label("User id").fill(user)
    press(page, "Look up")


def top_ten(page, user):
    look_up(page, user)
    top = page.locator("section", has_text="Top 10").locator("tbody tr")
    expect(top).to_have_count(10)
    return top.all_inner_texts()


def review(page, users, attribute="gender"):
    page.get_by_label("Attribute to erase").select_option(attribute)
    page.get_by_label("User ids").fill(users)
    press(page, "Review the request")


def open_request(page, server, request):
    page.goto(f"{server.url}/#request/{request['id']}")


def title(page):
    return page.get_by_role("heading", level=1)


def withdraw(server, request):
    server.call("DELETE", f"unlearning-requests/{request['id']}")


def sign_in(page, recuse, server, flags):
    """With a new key, made with these flags of `keys create`."""
    key = recuse.run(f"keys create person {flags}")
    page.goto(server.url)
    page.reload()
    page.get_by_label("Key").fill(key)
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def choose_file(page, rows):
    page.get_by_label("File", exact=True).set_input_files({"name": "today.csv", "mimeType": "text/csv", "buffer": rows})


def downloaded(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text(encoding="utf-8-sig")


def prepare(recuse):
    """Users 1 to 1200, a model, and an idle module for gender."""
    recuse.run("generate data --users 1200 --items 60")
    recuse.run("import data")
    recuse.run("train --model mf")
    with recuse.serving() as server:
        server.call("POST", "modules?wait=200", {"attribute": "gender", **QUICK})
