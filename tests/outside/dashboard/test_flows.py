"""The dashboard and the API viewer in headless Chromium."""

import os
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect
from steps import QUICK, choose_file, go, look_up, open_request, prepare, press, review, title, top_ten, withdraw

import with_postgres

HTML_TITLE = "<img src=x onerror=alert(1)><b>Bold</b>"


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def replicas(request, recuse):
    """The one that the browser talks to, and another. On SQLite they share a file."""

    def serve(deployment):
        with deployment.serving("serve --no-jobs") as first, deployment.serving() as second:
            yield first, second

    if request.param == "SQLite":
        yield from serve(request.getfixturevalue("stored"))
    else:
        with with_postgres.running() as postgres:
            recuse.environment["DATABASE_URL"] = f"{postgres.url}/postgres?sslmode=disable"
            prepare(recuse)
            yield from serve(recuse)


def test_the_main_flows_hold_on_another_replica_and_users_text_stays_text(replicas, page):
    server, other = replicas
    server.call("PUT", f"items/{server.items(1)[0]}", {"title": HTML_TITLE})
    page.goto(server.url)
    expect(page.get_by_text("No request has been filed.")).to_be_visible()
    original = top_ten(page, "1")
    assert HTML_TITLE in original[0] and page.locator("main img, main b").count() == 0

    go(page, "Erasure")
    page.get_by_label("Reason").fill(HTML_TITLE)
    review(page, "")
    expect(page.get_by_role("alert")).to_have_text("Enter at least one user id, or choose everyone.")
    page.get_by_label("Covers").select_option("everyone")
    press(page, "Review the request")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for everyone active")
    attackers = other.call("GET", "unlearning-requests")["items"][-1]["audit"]["attackers"]
    expect(page.locator(".plot:not(.exposure) .dot.after")).to_have_count(len(attackers))
    expect(page.get_by_text("AUC is how often")).to_be_visible()
    assert top_ten(page, "1") != original and other.call("GET", "users/1/embedding")["erased"]

    go(page, "Report")
    expect(page.frame_locator("iframe").get_by_text(HTML_TITLE)).to_be_visible()
    go(page, "Erasure")
    press(page, "Withdraw")
    expect(page.get_by_text("withdrawn")).to_be_visible()
    assert top_ten(page, "1") == original

    press(page, "Switch it off")
    expect(page.get_by_text("It is off")).to_be_visible()
    assert other.call("GET", "users/1/recommendations")["source"] == "popular"

    go(page, "Objections")
    choose_file(page, b"User ID;Attribute\r\n2;gender\r\n99999;gender\r\n")
    press(page, "Preview")
    expect(page.get_by_text("Not known: 1 id, such as 99999.")).to_be_visible()
    assert not other.call("GET", "users/2/embedding")["erased"]
    press(page, "Sync")
    expect(page.get_by_text("default: 2 added, 0 removed")).to_be_visible()
    assert other.call("GET", "users/2/embedding")["erased"]

    go(page, "Versions")
    page.get_by_label("Attribute").select_option("gender")
    page.get_by_label("Method").select_option("leace")
    press(page, "Train the module")
    expect(page.get_by_role("row", name="module 2 in force")).to_be_visible()
    press(page, "Activate")
    expect(page.get_by_role("row", name="module 1 in force")).to_be_visible()
    assert "without a new fit" in page.messages[-1]
    page.get_by_role("combobox", name="Model").select_option("mf")
    press(page, "Train and serve")
    expect(page.get_by_role("row", name="2 active")).to_be_visible()
    assert "are fitted and audited first" in page.messages[-1]
    assert other.call("GET", "users/2/embedding")["model_version"] == 2


def test_a_download_is_the_report_of_the_user_who_is_typed_in(server, page):
    go(page, "Report")
    for user in "7", "8 ":
        page.get_by_label("User id").fill(user)
        with page.expect_download() as download:
            press(page, "Download")
        assert download.value.suggested_filename == f"erasure-report-user-{user.strip()}.html"
        assert f"<h1>Erasure report for user {user.strip()}</h1>" in download.value.path().read_text()
        expect(page.frame_locator("iframe").get_by_role("heading", level=1)).to_contain_text(f"user {user.strip()}")


@pytest.mark.parametrize("view", ["Report", "Events"])
def test_show_fetches_the_present_state_again(server, page, view):
    request = server.unlearn(attribute="gender", users=[1])
    go(page, view)
    shown = page.frame_locator("iframe").locator("body") if view == "Report" else page.locator("table")
    for turn in range(2):
        press(page, "Show")
        expect(shown).to_contain_text("withdrawn" if turn else "gender")
        withdraw(server, request)


def test_one_of_300_users_is_found_and_taken_off(server, page):
    request = server.unlearn(attribute="gender", users=list(range(1, 301)))
    open_request(page, server, request)
    page.get_by_label("Search the users").fill("299")
    press(page, "Take off")
    expect(title(page)).to_contain_text("299 users")

    look_up(page, "5")
    press(page, "Take off")
    expect(page.get_by_text("taken off")).to_be_visible()
    left = server.call("GET", f"unlearning-requests/{request['id']}")["users"]
    assert set(map(int, left)) == set(range(1, 301)) - {5, 299}


def test_pasted_ids_are_shown_as_they_were_read_before_anything_is_filed(server, page):
    server.interact("van Dyke, Jo", [1])
    for pasted, said in [
        ("11 12", "2 users: 11, 12."),
        ("11;12", "2 users: 11, 12."),
        ('"11"', "1 user: 11."),
        ("11.0", "11.0 is read as 11."),
        ("user_id\n11\n12", "“user_id” is taken for a header"),
        ("van Dyke, Jo", "1 user: van Dyke, Jo."),
        ("1,501", "“1,501” could be one id or several"),
        ("1 234", "“1 234” could be one id or several"),
        ("1.000", "“1.000” could be one id or several"),
        ("11\tf\n12\tm", "several columns"),
        ("11,f\n12,m", "several columns"),
        ("11, 1201", "nobody is covered under 1 id yet: 1201."),
    ]:
        review(page, pasted)
        expect(page.locator("form").first).to_contain_text(said)
    assert server.call("GET", "unlearning-requests")["items"] == []

    review(page, "1201")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for user 1201 covers nobody")


def test_a_look_up_drops_spaces_and_says_that_there_is_no_such_user(server, page):
    assert top_ten(page, "42 ") == top_ten(page, "42")
    expect(title(page)).to_have_text("User 42")
    look_up(page, "a/b?c#<d>+%")
    expect(title(page)).to_have_text("User a/b?c#<d>+%")
    expect(page.get_by_role("alert")).to_contain_text("There is no such user")


def test_what_is_typed_stays_when_a_training_ends(stored, page):
    with stored.serving("serve --no-jobs") as server:
        server.call("POST", "unlearning-requests", {"attribute": "age", **QUICK})
        page.goto(server.url)
        expect(page.get_by_text("queued")).to_have_count(2)
        page.get_by_label("User ids").fill("11, 12")
        with stored.serving():
            expect(page.get_by_text("in force")).to_be_visible()
        expect(page.get_by_label("User ids")).to_have_value("11, 12")
        expect(page.get_by_label("User ids")).to_be_focused()


def test_missed_limits_are_told_in_the_forms_words_with_a_way_to_try_again(server, page):
    server.unlearn(attribute="gender", users=[1])
    limits = {"max_attack_auc": 0.5, "max_list_auc": 0.5, "min_ndcg_kept": 1}
    open_request(
        page,
        server,
        server.call("POST", "unlearning-requests", {"attribute": "gender", "users": [2], "limits": limits}),
    )
    names = ["Highest attack AUC", "Highest AUC on lists", "Lowest share of NDCG kept"]
    for name in names:
        expect(page.get_by_role("alert")).to_contain_text(name)
    expect(page.get_by_text("Its users still get the popular list")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("“Fit a module” (for an admin, under Versions) replaces it")
    assert "POST" not in page.get_by_role("alert").inner_text() and page.locator(".tag.reduced").count() == 0

    for name in names:
        page.get_by_label(name).fill("")
    press(page, "Review the request")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for user 2 active")


def test_a_failed_request_that_asked_for_no_popular_list_protects_nobody(server, page):
    server.unlearn(attribute="gender", users=[1])
    body = {"attribute": "gender", "users": [2], "limits": {"max_attack_auc": 0.5}, "until_active": "unchanged"}
    open_request(page, server, server.call("POST", "unlearning-requests", body))
    expect(page.get_by_text("It protects nobody.")).to_be_visible()


def test_a_lost_answer_files_one_request_and_a_withdrawal_names_those_that_still_cover(server, page):
    page.route("**/v1/unlearning-requests", lambda route: (route.fetch(), route.abort()), times=1)
    review(page, "11")
    press(page, "File the request")
    expect(page.get_by_role("alert")).to_have_text("The service cannot be reached.")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for user 11 active")
    assert len(server.call("GET", "unlearning-requests")["items"]) == 1

    server.unlearn(attribute="gender", users=[11, 12])
    press(page, "Withdraw")
    expect(page.get_by_text("Some of its users are still covered by Erase gender for users 11, 12")).to_be_visible()
    assert "still covered by 1 other request" in page.messages[-1]


def test_a_failed_activation_is_still_there_after_a_reload(stored, server, page):
    stored.run("train --model mf --no-activate")
    server.unlearn(attribute="gender", users=[1])
    Path("none.csv").write_text("user_id,gender\n" + "".join(f"{user},\n" for user in range(1, 1201)))
    stored.run("import data --users none.csv")
    go(page, "Versions")
    press(page, "Activate")
    for _ in range(2):
        expect(page.get_by_role("row", name="activate model 2 failed")).to_contain_text("cannot be refitted")
        page.reload()
    go(page, "Events")
    expect(page.get_by_role("row", name="job failed")).to_contain_text("cannot be refitted")


def test_a_wrong_value_in_a_folded_section_is_named(server, page):
    page.get_by_text("Method and limits").click()
    page.get_by_label("Lowest share of NDCG kept").fill("90")
    page.get_by_text("Method and limits").click()
    review(page, "11")
    expect(page.get_by_role("alert")).to_contain_text("Lowest share of NDCG kept: ")
    expect(page.get_by_label("Lowest share of NDCG kept")).to_be_focused()


def test_requests_and_events_are_filtered_and_long_text_stays_inside_the_page(server, page):
    request = server.unlearn(attribute="gender", users=["x" * 256, 1], reason="y" * 2000)
    server.unlearn(attribute="gender", users=[2])
    today = request["created_at"][:10]
    for view, of_one_user in ("Erasure", 1), ("Events", 2):
        go(page, view)
        rows = page.locator("section").last.locator("tbody tr")
        for label, value, expected in [
            ("For user", "1", of_one_user),
            ("For attribute", "age", 0),
            ("For attribute", "", of_one_user),
            ("To (UTC)", "2000-01-01", 0),
            ("To (UTC)", today, of_one_user),
        ]:
            page.get_by_label(label).fill(value)
            press(page, "Show")
            expect(rows).to_have_count(expected)

    server.call("DELETE", "users/3")
    views = "erasure objections users users/1 users/3 versions module/1 events report report/3 settings keys"
    overflowing = "[...document.querySelectorAll('html, section')].some(one => one.scrollWidth > one.clientWidth)"
    for width, text_size in (320, 100), (1000, 100), (640, 200):
        page.set_viewport_size({"width": width, "height": 700})
        page.evaluate(f"document.documentElement.style.fontSize = '{text_size}%'")
        for view in *views.split(), f"request/{request['id']}":
            page.goto(f"{server.url}/#{view}")
            page.wait_for_function("() => document.querySelector('h1') && !document.body.innerText.includes('Loading')")
            assert not page.evaluate(overflowing), (width, view)
    page.set_viewport_size({"width": 320, "height": 700})
    page.goto(f"{server.url}/v1/report")
    assert not page.evaluate(overflowing)


def test_keys_open_what_their_role_allows_and_signing_out_clears_the_screen(stored, page, program):
    with stored.serving("serve --admin-key=right --read-key=reader") as server:
        page.goto(server.url)
        for key, refusal in ("wrong", "nor a named key"), ("reader", "needs the admin key"):
            page.get_by_label("Key").fill(key)
            press(page, "Sign in")
            expect(page.get_by_role("alert")).to_contain_text(refusal)
        page.get_by_label("Key").fill("right")
        press(page, "Sign in")
        go(page, "Keys")
        page.get_by_label("Name").fill("review")
        page.get_by_label("Role").select_option("auditor")
        press(page, "Create the key")
        key = page.locator("code").inner_text()

        page.route("**/v1/**", lambda _: None)
        press(page, "Sign out")
        expect(page.locator("main")).not_to_contain_text(key)
        page.unroute("**/v1/**")
        page.get_by_label("Key").fill(key)
        press(page, "Sign in")
        go(page, "Erasure")
        expect(page.get_by_text("No request has been filed.")).to_be_visible()
        assert page.get_by_text("New request").count() == 0

        page.get_by_role("link", name="API").click()
        page.get_by_text("List the attributes and their classes").click()
        example = (
            page.get_by_text("curl localhost:8080/v1/attributes").inner_text().replace("localhost:8080", server.url)
        )
        said = subprocess.check_output(example, shell=True, env=os.environ | {"RECUSE_KEY": key}, text=True)
        assert program("curl") and '"gender"' in said
        press(page, "Try it out")
        with page.expect_response("**/v1/attributes") as answer:
            press(page, "Execute")
        assert answer.value.ok

        page.goto(server.url)
        expect(page.get_by_text("No request has been filed.")).to_be_visible()
        stored.run("keys revoke review")
        page.get_by_role("link", name="Events").click()
        expect(page.get_by_role("alert")).to_have_text("this key has been revoked")


def test_a_module_is_read_and_previewed_before_any_request_and_audited_again_after_one(server, page):
    page.goto(f"{server.url}/#module/1")
    expect(page.get_by_text("were shown different items")).to_be_visible()
    expect(page.locator(".exposure .track").first).to_be_visible()
    page.get_by_label("User id").fill("1")
    press(page, "Compare the lists")
    rows = page.locator("section", has_text="Preview").locator("tbody tr")
    expect(rows).to_have_count(10)

    def titles():
        return [one["title"] for one in server.call("GET", "users/1/recommendations")["items"]]

    without = titles()
    request = server.unlearn(attribute="gender", **QUICK)
    columns = [rows.locator(f"td:nth-child({place})").all_inner_texts() for place in (2, 3)]
    assert columns == [without, titles()] and without != titles()

    open_request(page, server, request)
    press(page, "Audit now")
    expect(page.locator("section", has_text="Audits over time").locator("tbody tr")).to_have_count(1)
