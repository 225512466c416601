"""A person's rights, as an officer and an admin deal with them."""

import json
import re

import pytest
from playwright.sync_api import expect
from steps import QUICK, choose_file, downloaded, go, look_up, open_request, prepare, press, review, sign_in, title

import with_postgres
from recuse import Client


@pytest.fixture
def officer(stored, page):
    """The page has an officer's key, and the server's client the admin's."""
    with stored.serving(key="admin") as server:
        sign_in(page, stored, server, "--role officer")
        yield server


def test_an_officer_discloses_corrects_and_deletes_a_person_on_postgresql(recuse, page):
    with with_postgres.running() as postgres:
        recuse.environment["DATABASE_URL"] = f"{postgres.url}/postgres?sslmode=disable"
        prepare(recuse)
        with recuse.serving(key="admin") as server:
            request = server.unlearn(attribute="gender", users=[7])
            sign_in(page, recuse, server, "--role officer --may-disclose")
            look_up(page, "7")
            expect(page.get_by_text("Erased for them: gender")).to_be_visible()
            expect(page.get_by_text("only the admin key is shown it")).to_be_visible()
            held = json.loads(downloaded(page, "Download as JSON"))
            first = held["interactions"][0]
            assert "gender" in held["attributes"] and first["title"] in downloaded(page, "Download as a page")

            page.get_by_label("Label").select_option("gender")
            press(page, "Clear the label")
            expect(page.get_by_text("has no label for gender now")).to_be_visible()
            page.get_by_label("Item id").fill(first["item_id"])
            press(page, "Delete the interaction")
            expect(page.get_by_text("has no interaction with item")).to_be_visible()
            left = json.loads(downloaded(page, "Download as JSON"))
            assert "gender" not in left["attributes"] and left["interactions"] == held["interactions"][1:]

            press(page, "Delete this user")
            expect(page.get_by_role("row", name="pending")).to_contain_text("Model 1 is being served")
            assert "cannot be undone" in page.messages[-1]
            server.call("POST", "models?wait=200", {"model": "mf"})
            page.reload()
            press(page, "Delete the old versions")
            expect(page.get_by_role("row", name="complete")).to_contain_text("by key:person")
            page.get_by_role("link", name="The report for this user").click()
            expect(page.frame_locator("iframe").get_by_text("No stored model rests on them")).to_be_visible()

            open_request(page, server, request)
            expect(page.get_by_text("its user was deleted")).to_be_visible()
            assert "spelling" not in page.locator("main").inner_text()


def test_an_officer_sees_a_persons_other_ids_and_undoes_a_merge(officer, page):
    officer.call("POST", "users/7/merge", {"from": "tablet"})
    look_up(page, "7")
    expect(page.get_by_role("link", name="tablet")).to_be_visible()
    press(page, "Undo the merge")
    expect(page.get_by_text("Their other ids")).to_be_hidden()
    assert "every request goes on covering both" in page.messages[-1]
    assert officer.call("GET", "users/7")["other_ids"] == []


def test_clearing_the_labels_of_an_erased_attribute_is_warned_of_in_python_and_on_the_dashboard(server, page):
    server.unlearn(attribute="gender")
    with Client(server.url) as client, pytest.warns(UserWarning, match="no new model can go live"):
        client.put_users({user: {"gender": None} for user in range(1, 1201)})
    page.reload()
    go(page, "Erasure")
    expect(page.locator(".note")).to_contain_text("no new model can go live")


def test_a_sync_shows_whose_protection_ends_and_applies_only_its_preview(officer, page):
    def stored_for(*users):
        officer.call("PUT", "objections/desk", {"objections": [{"user_id": id, "attribute": "gender"} for id in users]})

    def preview(rows):
        choose_file(page, b"user_id,attribute\n" + rows)
        press(page, "Preview")
        expect(page.get_by_text("What it would change")).to_be_visible()

    stored_for(1, 2, 3, "=sum")
    go(page, "Objections")
    expect(page.get_by_label("Source")).to_have_value("desk")
    preview(b"1,gender\n2,gender\n3,gender\n4,gender\n")
    expect(page.get_by_role("row", name="protection ends")).to_contain_text("=sum")
    assert downloaded(page, "Download the changes").split()[1:] == [
        '"\'=sum","gender","removed",""',
        '"4","gender","added",""',
    ]
    stored_for(1, 2, 3, "=sum", 5)
    press(page, "Sync")
    expect(page.get_by_role("alert")).to_contain_text("changed since the preview")

    preview(b"")
    page.get_by_label("Source").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("End 5 objections all the same")
    assert officer.call("GET", "objections")["items"] == [{"name": "desk", "objections": 5}]

    officer.call("PUT", "users/1/attributes", {"faith": "a"})
    page.get_by_label("Source").fill("dsek")
    preview(b"1,faith\n")
    expect(page.get_by_text("The source dsek is new")).to_be_visible()
    press(page, "Sync")
    expect(page.get_by_role("heading", name="Stored, but not in force")).to_be_visible()


def test_a_mistyped_id_gets_no_evidence_and_covers_nobody(officer, page):
    go(page, "Report")
    page.get_by_label("User id").fill("1O42")
    report = downloaded(page, "Download")
    assert "There is no such user" in report and "In force now" not in report
    expect(page.frame_locator("iframe").get_by_text("There is no such user")).to_be_visible()

    officer.unlearn(attribute="gender", users=["1O42"])
    go(page, "Erasure")
    expect(page.locator("section", has_text="Attributes").first).to_contain_text("covers nobody")
    assert page.locator(".tag.in_force").count() == 0
    look_up(page, "1")
    expect(page.get_by_text("needs the admin key, or a key that may disclose")).to_be_visible()


def test_a_review_that_was_overtaken_by_typing_files_nothing(officer, page):
    held = []
    page.route("**/v1/user-lookups", lambda route: held.append(route), times=1)
    with page.expect_request("**/v1/user-lookups"):
        review(page, "11")
    page.get_by_label("User ids").fill("12")
    held[0].continue_()
    expect(page.locator("form").first).to_have_attribute("aria-busy", "false")
    press(page, "Review the request")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for user 12 active")
    assert officer.call("GET", "unlearning-requests")["items"][0]["until_active"] == "popular"


def test_users_are_paged_and_one_who_was_taken_off_is_still_found(officer, page):
    open_request(page, officer, officer.unlearn(attribute="gender", users=list(range(101, 122))))
    rows = page.locator("section").last.locator("tbody tr")
    press(page, "Next")
    expect(rows).to_have_count(1)
    page.get_by_label("Search the users").fill("107")
    press(page, "Take off")
    expect(rows).to_have_count(20)

    officer.call("PUT", "users/9/profiling", {"enabled": False})
    go(page, "Erasure")
    for user, attribute, shown in ("107", "", "taken off"), ("", "no profiling", "user 9"):
        page.get_by_label("For user").fill(user)
        page.get_by_label("For attribute").fill(attribute)
        press(page, "Show")
        expect(rows).to_contain_text([shown])
        expect(rows).to_have_count(1)


def test_the_best_auc_that_a_failure_quotes_is_a_limit_that_passes(officer, page):
    officer.unlearn(attribute="gender", users=[1], **QUICK)
    body = {"attribute": "gender", "users": [2], "limits": {"max_attack_auc": 0.5, "min_ndcg_kept": 0}}
    open_request(page, officer, officer.call("POST", "unlearning-requests", body))
    expect(page.get_by_role("alert")).to_contain_text("Try a higher limit on the AUC")
    (best,) = re.findall(r"on vectors reaches an AUC of ([\d.]+),", page.get_by_role("alert").inner_text())
    page.get_by_label("Highest attack AUC").fill(best)
    press(page, "Review the request")
    press(page, "File the request")
    expect(title(page)).to_have_text("Erase gender for user 2 active")


def test_the_first_key_signs_in_an_admin_who_sets_retention_and_is_warned_of_a_lockout(server, page):
    go(page, "Keys")
    page.get_by_label("Name").fill("first")
    press(page, "Create the key")
    expect(page.get_by_text("key:first (admin)")).to_be_visible()
    expect(page.get_by_label("Role").locator("option[value=officer]")).to_have_count(1)
    assert page.get_by_text("The service is open now").count() == 0

    go(page, "Settings")
    expect(page.get_by_text("Every 7 days")).to_be_visible()
    expect(page.get_by_text("a rollback pauses it")).to_be_visible()
    page.get_by_label("Days between trainings").fill("")
    press(page, "Set the retraining")
    expect(page.get_by_text("It is off")).to_be_visible()
    page.get_by_label("Days to keep").fill("30")
    press(page, "Set the retention")
    expect(page.get_by_text("deleted after 30 days")).to_be_visible()
    assert re.match(r"This deletes [1-9][\d,]+ interactions now", page.messages[-1])

    go(page, "Keys")
    press(page, "Revoke")
    expect(page.get_by_role("alert")).to_have_text("this key has been revoked")
    assert "locks everyone out" in page.messages[-1]


def test_a_demo_says_that_it_is_one_unless_its_database_is_kept(stored, page):
    for user in 1, 2:
        with stored.serving("demo --database-url recuse.db") as server:
            server.call("PUT", f"users/{user}/profiling", {"enabled": False})
            assert len(server.call("GET", "unlearning-requests")["items"]) == user
            assert not server.call("GET", "caller")["is_demo"]
    with stored.serving("demo") as server:
        page.goto(server.url)
        expect(page.get_by_text("This is a demo")).to_be_visible()


def test_a_file_in_its_own_form_is_synced_by_following_the_advice(officer, page):
    go(page, "Objections")
    choose_file(page, "Kunde;Eingang;reference\n1;31.01.2024;Büro\n".encode("latin-1"))
    page.get_by_text("How the file is written").click()
    for label, value in [
        ("Column of ids", "Kunde"),
        ("Attribute for all rows", "no profiling"),
        ("Encoding", "latin1"),
    ]:
        press(page, "Preview")
        expect(page.get_by_role("alert")).to_contain_text(f"“{label}”")
        assert "--" not in page.get_by_role("alert").inner_text()
        page.get_by_label(label).fill(value)
    press(page, "Preview")
    expect(page.get_by_text("“Column of times” names")).to_be_visible()
    press(page, "Sync")
    expect(page.get_by_role("heading", name="Synced")).to_be_visible()
    assert not officer.call("GET", "users/1/profiling")["enabled"]
