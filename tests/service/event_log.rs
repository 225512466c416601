//! Every event is kept, the settings say how it counts, and a correction outlasts the next import.

use chrono::{TimeDelta, Utc};
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, eventually, item_ids};

on_both_stores!(
    the_settings_apply_to_every_stored_event_whenever_they_come,
    an_import_brings_back_nothing_that_was_removed,
    a_click_raises_no_revision_and_reaches_the_counts_with_the_next_tally,
);

fn popular(server: &Server, query: &str) -> Vec<String> {
    item_ids(&server.get(&format!("/v1/popular?{query}")).expect(200))
}

fn held_items(server: &Server, user: &str) -> Vec<Value> {
    server.disclose(user)["interactions"].as_array().unwrap().iter().map(|one| one["item_id"].clone()).collect()
}

#[test]
fn the_events_of_one_call_keep_their_order_without_timestamps() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.start("serve --no-jobs");
    let events = [true, false, true].map(|liked| json!({"user_id": "ann", "item_id": "tea", "liked": liked}));
    server.post("/v1/interactions", &json!({"interactions": events})).expect(200);
    server.tally();
    let held = server.disclose("ann");
    let liked: Vec<_> = held["interactions"].as_array().unwrap().iter().map(|one| &one["liked"]).collect();
    assert_eq!(liked, [true, false, true]);
}

fn the_settings_apply_to_every_stored_event_whenever_they_come(recuse: Deployment) {
    let mut rows = String::from(
        "user_id,item_id,event,rating,timestamp
        buyer,hit,purchase,,2024-01-01\nbuyer,hit,view,,2024-03-01
        fan,hit,cart,,2024-01-01\nfan,hit,purchase,,2024-01-02\nfan,hit,view,,2024-03-01
        bored,minor,view,,2024-03-01\nbored,minor,dismiss,,2024-03-01T10:00
        critic,old,purchase,1,2024-01-01\nfan,old,purchase,5,2024-01-01\n",
    );
    rows.extend((0..5).map(|user| format!("{user},banner,dismiss,,2024-03-01\n")));
    recuse.write("rows.csv", rows.replace("        ", ""));
    assert_eq!(recuse.json("import rows.csv --min-rating 4")["new_interactions"], 14);
    let again = recuse.json("import rows.csv");
    assert_eq!([&again["new_interactions"], &again["skipped_low_ratings"]], [0, 1]);

    let server = recuse.start("serve --no-jobs");
    let events = json!({"view": {"weight": 0.2, "hides": false}, "cart": {"weight": 3, "hides": false}, "dismiss": {"weight": 0}});
    assert_eq!(server.put("/v1/settings", &json!({"events": events})).expect(200)["min_rating"], 4.0);
    server.tally();
    assert_eq!(held_items(&server, "buyer"), ["hit"; 2]);
    for (user, item) in [("buyer", "hit"), ("fan", "hit"), ("bored", "minor")] {
        assert!(server.left_out(user).contains(item), "{user}");
    }
    assert_eq!([popular(&server, ""), popular(&server, "days=1")], [&["hit", "minor", "old"][..], &["hit", "minor"]]);

    let rated = json!({"user_id": "critic", "item_id": "minor", "rating": 3.5});
    server.post("/v1/interactions", &json!({"interactions": [rated]})).expect(200);
    let verdicts = || {
        let held = server.disclose("critic");
        [0, 1]
            .map(|place| (held["interactions"][place]["rating"].clone(), held["interactions"][place]["liked"].clone()))
    };
    assert_eq!(verdicts(), [(json!(1.0), json!(false)), (json!(3.5), json!(false))]);
    server.put("/v1/settings", &json!({"min_rating": 3})).expect(200);
    assert_eq!(verdicts(), [(json!(1.0), json!(false)), (json!(3.5), json!(true))]);
    server.put("/v1/settings", &json!({"min_rating": 1e39})).expect_problem(422, "invalid_field", "out of range");
}

fn an_import_brings_back_nothing_that_was_removed(recuse: Deployment) {
    let recent = (Utc::now() - TimeDelta::days(3)).to_rfc3339();
    let rows = ["ann,tea", "ann,pills", "bo,tea"].map(|pair| format!("{pair},{recent}\n")).concat();
    recuse.write("rows.csv", format!("user_id,item_id,timestamp\n{rows}ann,relic,2001-01-01\n"));
    recuse.write("undated.csv", "user_id,item_id\nann,pills\nbo,tea\n");
    recuse.write("users.csv", "user_id,gender\nann,f\nbo,m\n");
    let server = recuse.start("serve --no-jobs");
    server.put("/v1/settings", &json!({"retention_days": 3650})).expect(200);
    assert_eq!(recuse.json("import rows.csv --users users.csv")["skipped_expired"], 1);

    server.delete("/v1/users/ann/interactions/pills").expect(200);
    server.put("/v1/users/ann/attributes", &json!({"gender": null})).expect(200);
    server.delete("/v1/users/bo").expect(200);
    let again = recuse.json("import rows.csv --users users.csv");
    assert_eq!([&again["new_interactions"], &again["skipped_corrected"], &again["skipped_deleted_users"]], [0, 2, 1]);
    assert_eq!(recuse.json("import undated.csv")["new_interactions"], 0);
    let resent = [("pills", &recent[..]), ("relic", "2001-01-01")];
    let resent = resent.map(|(item, time)| json!({"user_id": "ann", "item_id": item, "timestamp": time}));
    server.post("/v1/interactions", &json!({"interactions": resent})).expect(200);
    assert_eq!((held_items(&server, "ann"), &server.disclose("ann")["attributes"]), (vec![json!("tea")], &json!({})));

    // What is later than the correction counts, and so does a label once it has been set again.
    let now = Utc::now().to_rfc3339();
    recuse.write("today.csv", format!("user_id,item_id,timestamp\n{rows}ann,pills,{now}\nbo,cake,{now}\n"));
    server.put("/v1/users/ann/attributes", &json!({"gender": "x"})).expect(200);
    let today = recuse.json("import today.csv --users users.csv");
    assert_eq!([&today["new_interactions"], &today["skipped_before_deletion"]], [2, 1]);
    assert_eq!([held_items(&server, "ann"), held_items(&server, "bo")], [&["tea", "pills"][..], &["cake"]]);
    assert_eq!(
        ["ann", "bo"].map(|user| server.disclose(user)["attributes"].clone()),
        [json!({"gender": "f"}), json!({})]
    );
}

fn a_click_raises_no_revision_and_reaches_the_counts_with_the_next_tally(recuse: Deployment) {
    let (server, other) = (recuse.start("serve --no-jobs"), recuse.start("serve --no-jobs"));
    server.interact("ann", &["tea", "cake"]);
    server.interact("bo", &["cake"]);
    server.tally();
    let revision = || other.get("/v1/popular").headers["recuse-revision"].clone();
    let before = (revision(), other.items("bo", ""));

    server.interact("bo", &["tea", "scone"]);
    assert_eq!((before.0, before.1, other.items("bo", "")), (revision(), vec!["tea".into()], Vec::new()));
    server.put("/v1/items/scone", &json!({})).expect(200);
    server.interact("ann", &["scone"]);
    assert_eq!(popular(&other, ""), ["cake", "tea"]);

    let _worker = recuse.start("worker");
    eventually(|| popular(&other, "").len() == 3);
    assert_eq!(other.items("bo", ""), [""; 0]);
}

#[test]
fn a_new_item_is_placed_once_from_sixteen_people_whose_profiling_is_on() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.start("serve --no-jobs");
    let watch = |users: std::ops::Range<u32>| {
        users.for_each(|user| server.interact(&format!("viewer-{user}"), &[&user.to_string(), "premiere"]));
        server.tally();
        server.get("/v1/items/premiere/similar")
    };
    server.set_profiling("viewer-1", false);
    server.merge("viewer-2", "viewer-3").expect(200);
    watch(1..18).expect_problem(404, "no_vector", "");
    let placed = watch(18..19).expect(200);
    assert_eq!(watch(19..60).expect(200), placed);

    // The model now rests on those sixteen, and on no later viewer.
    let status = |user: &str| server.delete(&format!("/v1/users/{user}")).expect(200)["status"].clone();
    assert_eq!(["viewer-1", "viewer-2", "viewer-30"].map(status), ["complete", "pending", "complete"]);
    assert_eq!(watch(60..61).expect(200), placed);
}
