//! Kinds of event, and the times and retries of interactions.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server};

on_both_stores!(a_retry_with_its_key_changes_nothing_and_no_time_in_the_future_counts);

fn post(server: &Server, interaction: Value) -> Value {
    server.post("/v1/interactions", &json!({"interactions": [interaction]})).expect(200)
}

fn history(recuse: &Deployment, user: &str) -> Vec<String> {
    let held = recuse.json(&format!("users disclose {user}"));
    let entry =
        |one: &Value| format!("{}{}", if one["liked"] == true { "" } else { "not " }, one["item_id"].as_str().unwrap());
    held["interactions"].as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn a_view_weighs_less_hides_nothing_and_overwrites_no_purchase() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.serve();
    let act =
        |user: &str, item: u32, event: &str| post(&server, json!({"user_id": user, "item_id": item, "event": event}));
    for (user, event) in [("viewer", "view"), ("buyer", "purchase")] {
        server.interact(user, &["1", "2"]);
        act(user, 3, event);
    }
    assert_eq!(server.vector("viewer"), server.vector("buyer"), "a kind without a rule is like any interaction");

    let stored = server.bytes("1");
    server.put("/v1/settings", &json!({"events": {"View": {"weight": 0.2, "hides": false}}})).expect(200);
    assert!(server.vector("viewer") != server.vector("buyer") && server.bytes("1") == stored);
    assert_eq!([server.left_out("viewer").len(), server.left_out("buyer").len()], [2, 3]);

    let bought = server.bytes("buyer");
    act("buyer", 3, "view");
    assert_eq!(server.bytes("buyer"), bought);
    act("viewer", 3, "purchase");
    assert_eq!(server.vector("viewer"), server.vector("buyer"));
    post(&server, json!({"user_id": "buyer", "item_id": 3, "liked": false}));
    act("buyer", 3, "view");
    assert_eq!(history(&recuse, "buyer"), ["1", "2", "3", "3", "not 3", "3"]);
    server.interact("twin", &["1", "2"]);
    assert_eq!(server.vector("buyer"), server.vector("twin"), "a view does not undo a dislike");
    assert_eq!(recuse.json("users disclose viewer")["interactions"][3]["event"], "purchase");
    server.put("/v1/settings", &json!({"events": {"view": {"weight": -1}}})).expect_problem(
        422,
        "invalid_field",
        "from 0 to 100",
    );
}

/// Each user buys within one club of items, and views far more at random.
#[test]
fn weights_beat_equal_counting_where_views_are_noise() {
    const USERS: usize = 400;
    let random = &mut ChaCha8Rng::seed_from_u64(5);
    let mut rows = String::from("user_id,item_id,event,timestamp\n");
    for (user, time) in itertools::iproduct!(0..USERS, 0..28) {
        let is_purchase = time % 7 == 3;
        let item = if is_purchase { user % 10 * 20 + random.random_range(0..20) } else { random.random_range(0..200) };
        rows += &format!("{user},{item},{},{}\n", if is_purchase { "purchase" } else { "view" }, 1_700_000_000 + time);
    }
    for model in ["recency --dimensions 16", "elsa", "mf"] {
        let recuse = Deployment::on(Kind::Sqlite);
        recuse.write("events.csv", &rows);
        recuse.run("import events.csv");
        let server = recuse.serve();
        let [equal, weighted] = [1.0, 0.05].map(|weight| {
            server.put("/v1/settings", &json!({"events": {"view": {"weight": weight}}})).expect(200);
            recuse.run(&format!("train --model {model}"));
            let in_club = |user: usize| {
                server
                    .items(&user.to_string(), "")
                    .iter()
                    .filter(|item| item.parse::<usize>().unwrap() / 20 == user % 10)
                    .count()
            };
            (0..100).map(in_club).sum::<usize>() as f64 / 1000.0
        });
        assert!(
            weighted > 0.5 && weighted > 1.3 * equal,
            "{model}: {equal} of a top 10 is from the club, and with weights {weighted}"
        );
    }
}

fn a_retry_with_its_key_changes_nothing_and_no_time_in_the_future_counts(recuse: Deployment) {
    let server = recuse.serve();
    let keyed = |item: &str| {
        let body = json!({"interactions": [{"user_id": "ann", "item_id": item}]}).to_string();
        server.send(
            "POST",
            "/v1/interactions",
            &[("content-type", "application/json"), ("idempotency-key", "first")],
            &body,
        )
    };
    keyed("a").expect(200);
    server.interact("ann", &["b"]);
    assert_eq!(keyed("a").expect(200)["accepted"], 1);
    keyed("c").expect_problem(422, "idempotency_mismatch", "another body");
    assert_eq!(history(&recuse, "ann"), ["a", "b"]);

    let misdated = json!({"user_id": "bo", "item_id": "a", "timestamp": "2099-01-01T00:00:00Z"});
    post(&server, misdated.clone());
    recuse.write("ahead.csv", "user_id,item_id,timestamp\nbo,b,2099-01-01\n");
    recuse.run("import ahead.csv");
    ["a", "b"].iter().for_each(|item| drop(post(&server, json!({"user_id": "bo", "item_id": item, "liked": false}))));
    recuse.run("import ahead.csv");
    assert_eq!(history(&recuse, "bo"), ["a", "b", "not a", "not b"]);

    server.delete("/v1/users/bo").expect(200);
    assert_eq!(post(&server, misdated)["accepted"], 0);
    assert_eq!(server.get("/v1/users/bo").expect(200)["known"], false);
}
