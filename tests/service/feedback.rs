//! Seen is not liked, an interaction can be deleted, and new items are listed without retraining.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, item_ids};

on_both_stores!(
    a_disliked_item_is_never_listed_and_no_positive_and_the_newest_rating_wins,
    a_new_item_is_listed_by_the_vector_that_it_is_given_while_that_model_is_served,
);

const IMPORT: &str = "import-model --user-vectors u.csv --item-vectors v.csv";

/// User 1 would get 12, 13 and 14, in that order, but has rated the first two badly.
fn with_ratings(recuse: Deployment) -> Deployment {
    let ratings = "1,11,5,1\n2,12,5,2\n3,13,5,3\n4,14,5,4\n1,12,-1,5\n1,13,5,6\n1,13,0,7\n";
    recuse.write("ratings.csv", format!("user_id,item_id,rating,timestamp\n{ratings}"));
    recuse.write("u.csv", "user_id,d0,d1\n1,1,0\n2,0,1\n3,1,1\n4,1,-1\n");
    recuse.write("v.csv", "item_id,d0,d1\n11,1,1\n12,3,0\n13,2,1\n14,1,2\n");
    recuse.run("import ratings.csv --min-rating 1");
    recuse.run(IMPORT);
    recuse
}

/// The share of the users who like each of the items.
fn popularity<const N: usize>(server: &Server, items: [&str; N]) -> [Value; N] {
    server.tally();
    items.map(|item| server.get(&format!("/v1/popular?allow={item}")).expect(200)["items"][0]["score"].take())
}

fn a_disliked_item_is_never_listed_and_no_positive_and_the_newest_rating_wins(recuse: Deployment) {
    let recuse = with_ratings(recuse);
    let server = recuse.serve();
    assert_eq!(server.items("1", ""), ["14"]);
    assert_eq!(popularity(&server, ["12", "13"]), [0.25, 0.25]);

    let rate = |item: &str, liked: bool, time: i64| {
        let one = json!({"user_id": "1", "item_id": item, "liked": liked, "timestamp": time});
        server.post("/v1/interactions", &json!({"interactions": [one]})).expect(200);
    };
    rate("12", true, 4);
    rate("13", true, 8);
    rate("14", false, 9);
    assert!(server.items("1", "").is_empty());
    assert_eq!(popularity(&server, ["12", "13", "14"]), [0.25, 0.5, 0.25]);

    for item in ["12", "13", "13", "unknown"] {
        server.delete(&format!("/v1/users/1/interactions/{item}")).expect(200);
    }
    assert_eq!(server.items("1", ""), ["12", "13"]);
    assert_eq!(popularity(&server, ["13"]), [0.25]);
    assert_eq!(recuse.serve().bytes("1"), server.bytes("1"));
}

fn a_new_item_is_listed_by_the_vector_that_it_is_given_while_that_model_is_served(recuse: Deployment) {
    let recuse = with_ratings(recuse);
    let writer = recuse.serve();
    let reader = recuse.start("serve --no-jobs");
    let put = |body| writer.put("/v1/items/new", &body);

    put(json!({"vector": [1, 2, 3]})).expect_problem(422, "invalid_field", "2 dimensions, not 3");
    put(json!({"vector": [0, 0]})).expect_problem(422, "invalid_field", "all zeros");
    put(json!({"vector": [1e39, 0]})).expect_problem(422, "invalid_field", "not finite");
    put(json!({"vector": [1, 2], "model_version": 7})).expect_problem(409, "wrong_model", "model 1 is active");

    assert_eq!(put(json!({"vector": [4, 0]})).expect(200)["vector_model_version"], 1);
    assert_eq!(reader.list("1")["items"][0], json!({"item_id": "new", "score": 4.0}));
    assert_eq!(item_ids(&reader.get("/v1/items/12/similar?k=1").expect(200)), ["new"]);

    recuse.run(IMPORT);
    assert_eq!(reader.items("1", ""), ["14"], "the vector means nothing to another model");
    writer.activate("models", 1).expect(200);
    assert_eq!(reader.items("1", ""), ["new", "14"]);

    put(json!({"vector": null})).expect(200);
    assert_eq!(reader.items("1", ""), ["14"]);
}

#[test]
fn a_new_item_is_listed_to_those_who_like_its_neighbours() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.serve();
    (0..16).for_each(|fan| server.interact(&format!("fan-{fan}"), &["12", "24", "new", "36", "48"]));
    server.tally();
    server.interact("di", &["60", "72", "84"]);
    assert!(server.items("di", "").contains(&"new".into()));
    assert_eq!(recuse.serve().bytes("di"), server.bytes("di"));
}

#[test]
fn an_explanation_shows_the_history_so_the_read_key_does_not_open_it() {
    let recuse = with_ratings(Deployment::on(Kind::Sqlite));
    let server = recuse.start("serve --admin-key admin --read-key read");
    let ask = |key: &str, method: &str, path: &str, body: &str| {
        let headers = [("authorization", &*format!("Bearer {key}")), ("content-type", "application/json")];
        server.send(method, path, &headers, body)
    };

    for (method, path, body, list) in [
        ("GET", "/v1/users/1/recommendations?explain=true", "", ""),
        ("POST", "/v1/recommendations?explain=true", r#"{"users": [1]}"#, "/results/0"),
        ("POST", "/v1/recommendations", r#"{"users": [1], "explain": true}"#, "/results/0"),
    ] {
        ask("read", method, path, body).expect_problem(403, "forbidden", "shows a user's history");
        let answer = ask("admin", method, path, body).expect(200);
        assert_eq!(answer.pointer(list).unwrap()["items"][0]["because"], json!(["11"]), "a dislike is no reason");
    }
    assert!(!ask("read", "GET", "/v1/users/1/recommendations", "").body.contains("because"));
}
