"""Steps after which the page could do more, or less, than its user was told."""

from pathlib import Path

import pytest
from playwright.sync_api import expect
from steps import choose_file, go, look_up, open_request, press, review, title

IMPOSSIBLE = {"attribute": "gender", "limits": {"max_attack_auc": 0.5, "min_ndcg_kept": 1}}


def sync(server, *users, **more):
    rows = [{"user_id": user, "attribute": "gender", **more} for user in users]
    return server.call("PUT", "objections/desk?force=true", {"objections": rows})


def test_a_file_that_changed_since_its_preview_is_never_synced(server, page):
    sync(server, 1, 2, 3)
    go(page, "Objections")
    file, chooser = Path("today.csv"), page.get_by_label("File", exact=True)
    file.write_text("user_id,attribute\n1,gender\n2,gender\n")
    chooser.set_input_files(file)
    press(page, "Preview")
    expect(page.get_by_role("row", name="protection ends")).to_be_visible()

    # As a browser does when the same path is chosen again: it has the new contents, and tells the page nothing.
    chooser.evaluate("""(input) => {
        const chosen = new DataTransfer();
        chosen.items.add(new File(["user_id,attribute\\n1,gender\\n2,gender\\n3,gender\\n4,gender\\n"], "today.csv"));
        input.files = chosen.files;
    }""")
    press(page, "Sync")
    expect(page.get_by_role("row", name="protection begins")).to_be_visible()
    assert server.call("GET", "objections")["items"][0]["objections"] == 3
    press(page, "Sync")
    expect(page.get_by_role("heading", name="Synced")).to_be_visible()
    assert server.call("GET", "objections")["items"][0]["objections"] == 4


def test_only_the_versions_that_the_question_named_are_deleted(stored, page):
    def versions():
        return [model["version"] for model in server.call("GET", "models")["items"]]

    stored.run("train --model mf --dimensions 4")
    with stored.serving("serve --no-jobs") as server:
        receipt = server.call("DELETE", "users/7")["receipt"]
        page.goto(f"{server.url}/#users/7")
        expect(page.get_by_role("button", name="Delete the old versions")).to_be_visible()
        stored.run("train --model mf --dimensions 4")
        press(page, "Delete the old versions")
        expect(page.get_by_text("Models that rest on them: 2.")).to_be_visible()
        assert "versions: 1?" in page.messages[-1] and versions() == [2, 3]

        server.call("POST", "models/2/activate?wait=0")
        press(page, "Delete the old versions")
        expect(page.get_by_role("alert")).to_contain_text("about to serve model 2")
        assert server.call("DELETE", f"deletions/{receipt}/models")["old_models"] == [] and versions() == [2, 3]


@pytest.mark.parametrize("mark", [",", ";", " ", '","'])
def test_pasted_rows_are_no_list_of_ids(server, page, mark):
    review(page, "700,34,1\n701,51,2".replace(",", mark))
    expect(page.get_by_role("alert")).to_contain_text("several columns")
    review(page, "700, 34,\n701, 51")
    expect(page.get_by_text("for 4 users")).to_be_visible()


def test_a_retry_with_another_id_replaces_the_failed_request(server, page):
    failed = server.call("POST", "unlearning-requests?wait=200", {"users": [7, 8], **IMPOSSIBLE})
    page.reload()
    expect(page.locator("section", has_text="Held on the popular list")).to_contain_text("users 7, 8")

    open_request(page, server, failed)
    assert "limits." not in page.get_by_role("alert").inner_text()
    page.get_by_label("Highest attack AUC").fill("")
    page.get_by_label("Lowest share of NDCG kept").fill("0")
    review(page, "7, 9")
    expect(page.get_by_text("These are not on the new one: 8.")).to_be_visible()
    press(page, "File the request")
    expect(title(page)).to_contain_text("active")
    press(page, "Withdraw")
    expect(title(page)).to_contain_text("withdrawn")
    assert [server.call("GET", f"users/{user}")["popular_because"] for user in (7, 8)] == [None, None]


def test_deleting_an_interaction_that_is_not_there_says_so(server, page):
    own = server.call("POST", "users/7/disclosure")["interactions"][0]
    look_up(page, "7")
    for wrong in (own["title"], server.items(7)[0]):
        page.get_by_label("Item id").fill(wrong)
        press(page, "Delete the interaction")
        expect(page.get_by_role("alert")).to_contain_text(f"none with an item whose id is {wrong}.")
    page.get_by_label("Item id").fill(own["item_id"])
    press(page, "Delete the interaction")
    expect(page.get_by_text("has no interaction with item")).to_be_visible()

    press(page, "Clear the label")
    expect(page.get_by_text("has no label")).to_be_visible()
    server.call("PUT", "users/8/attributes", {"gender": None})
    kinds = [event["kind"] for event in server.call("GET", "events?user=7")["items"]]
    assert kinds == ["user_disclosed", "interaction_deleted", "labels_edited"]


def test_a_persons_page_says_what_a_sync_will_undo_and_what_their_copy_will_hold(server, page):
    sync(server, "stranger", attribute="*", reference="A-1", received_at="2024-01-31")
    server.unlearn(attribute="gender", users=["stranger"], reason="as asked by user 12", limits={"min_ndcg_kept": 0})
    look_up(page, "stranger")
    expect(page.get_by_text("Check that they name nobody else: “as asked by user 12”")).to_be_visible()
    page.get_by_role("link", name="no profiling").click()
    expect(page.get_by_role("row", name="stranger not known A-1 2024-01-31")).to_be_visible()

    look_up(page, "stranger")
    press(page, "Switch it on")
    expect(page.get_by_text("It is on.")).to_be_visible()
    assert "a sync of desk" in page.messages[-1]
    press(page, "Delete this user")
    expect(page.get_by_text("This user was deleted.")).to_be_visible()
    expect(page.get_by_role("button", name="Delete this user")).to_be_hidden()


def test_a_sync_says_who_stays_covered(server, page):
    sync(server, 1, 2, 3, 4, 5, 6, 7)
    server.unlearn(attribute="gender", users=[1], limits={"min_ndcg_kept": 0})
    server.call("POST", "users/4/merge", {"from": "2"})
    go(page, "Objections")
    choose_file(page, b"user_id,attribute\n4,gender\n5,gender\n6,gender\n7,gender\n")
    press(page, "Preview")
    expect(page.get_by_role("row", name="stays covered")).to_have_count(2)
    expect(page.get_by_role("row", name="protection ends")).to_contain_text("3")


def test_a_preview_is_of_the_id_that_is_typed(server, page):
    page.goto(f"{server.url}/#module/1")
    page.get_by_label("User id").fill("7")
    press(page, "Compare the lists")
    expect(page.get_by_text("Without the module")).to_be_visible()
    page.get_by_label("User id").fill("7x")
    expect(page.get_by_text("Without the module")).to_be_hidden()
    press(page, "Compare the lists")
    expect(page.get_by_role("alert")).to_contain_text("no such user")
