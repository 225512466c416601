"""A rollout in the dashboard, from its start to its end."""

from playwright.sync_api import expect
from steps import go, press, title


def test_a_rollout_is_started_read_and_ended(server, page):
    users = [str(user) for user in range(1, 1201)]

    def lists():
        return server.call("POST", "recommendations", {"users": users})["results"]

    go(page, "Rollouts")
    page.get_by_label("The treated people get").select_option(label="gender erased")
    page.get_by_label("Percent of the people").fill("40")
    press(page, "Start the rollout")
    expect(title(page)).to_have_text("Rollout: gender erased for 40% of the people running")
    expect(page.get_by_text("Too few people have had an event")).to_be_visible()

    # Each user clicks on two to four items of their list, and on one more if it is erased.
    clicks = [
        {"user_id": found["user_id"], "item_id": item["item_id"], "event": "<b>click</b>"}
        for number, found in enumerate(lists())
        for item in found["items"][: 2 + number % 3 + len(found["erased"])]
    ]
    server.call("POST", "interactions", {"interactions": clicks})
    press(page, "Read it again")
    expect(page.get_by_text("With gender erased, people have")).to_contain_text("more events than without")
    expect(page.get_by_role("img", name="The lift over time")).to_be_visible()
    expect(page.get_by_role("row", name="<b>click</b>")).to_contain_text("+")

    press(page, "End the rollout")
    expect(title(page)).to_have_text("Rollout: gender erased for 40% of the people ended")
    expect(page.get_by_text("With gender erased, people have")).to_be_visible()
    assert all(found["erased"] == [] for found in lists())
    go(page, "Rollouts")
    expect(page.get_by_role("row", name="gender erased")).to_contain_text("It was ended by hand.")
