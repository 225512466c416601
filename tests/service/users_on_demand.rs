//! Users that are read when they are asked for, and what is kept so that nobody has to read them all.

use itertools::Itertools;
use serde_json::json;

use crate::support::{Deployment, Kind, Server, present};

on_both_stores!(
    the_answers_are_the_same_with_any_cache,
    a_long_history_is_not_written_again_for_a_click_and_stays_whole,
    a_damaged_user_vector_is_not_served_and_a_deleted_one_is_not_kept,
);

fn the_answers_are_the_same_with_any_cache(recuse: Deployment) {
    let recuse = recuse.with_module();
    let servers = [0, 3, 10_000].map(|users| recuse.start(&format!("serve --no-jobs --user-cache {users}")));
    let answers = |server: &Server| {
        let batch = server.post("/v1/recommendations", &json!({"users": (0..1100).chain([1]).collect_vec(), "k": 1}));
        (server.sample(), server.bytes("new"), present(&batch.expect(200)["results"]))
    };
    let writer = &servers[0];
    let changes: [&dyn Fn(); 5] = [
        &|| (),
        &|| writer.interact("1", &writer.items("1", "")),
        &|| writer.interact("new", &["1", "2"]),
        &|| drop(writer.unlearn(&json!({"attribute": "gender", "users": ["2", "new"], "method": "leace"}))),
        &|| drop(writer.delete("/v1/users/3").expect(200)),
    ];
    let mut earlier = Vec::new();
    for change in changes {
        change();
        let found = servers.iter().map(answers).all_equal_value().ok().unwrap();
        assert!(!earlier.contains(&found));
        earlier.push(found);
    }
}

fn a_long_history_is_not_written_again_for_a_click_and_stays_whole(recuse: Deployment) {
    let server = recuse.start("serve --no-jobs");
    server.interact("avid", &(0..600).map(|item| item.to_string()).collect_vec());
    server.interact("other", &["tea", "jam"]);
    server.tally();
    let forbid = match recuse.kind {
        Kind::Sqlite => "CREATE TRIGGER no BEFORE UPDATE ON users BEGIN SELECT RAISE(ABORT, 'no'); END",
        Kind::Postgres => "ALTER TABLE users ADD CONSTRAINT no CHECK (false) NOT VALID",
    };
    recuse.execute(forbid);

    server.interact("avid", &["tea", "7"]);
    server
        .post("/v1/interactions", &json!({"interactions": [{"user_id": "avid", "item_id": "8", "liked": false}]}))
        .expect(200);
    assert_eq!(server.items("avid", ""), ["jam"]);
    assert_eq!(server.post("/v1/tallies", &json!({})).status, 500, "a tally does write it");

    recuse.execute(match recuse.kind {
        Kind::Sqlite => "DROP TRIGGER no",
        Kind::Postgres => "ALTER TABLE users DROP CONSTRAINT no",
    });
    server.tally();
    let popular = server.get("/v1/users/nobody/recommendations?allow=tea,7,8").expect(200);
    assert_eq!(popular["items"], json!([{"item_id": "tea", "score": 1.0}, {"item_id": "7", "score": 0.5}]));
}

fn a_damaged_user_vector_is_not_served_and_a_deleted_one_is_not_kept(recuse: Deployment) {
    let recuse = recuse.trained();
    recuse.execute("UPDATE user_vectors SET vector_checksum = 0 WHERE user_key = 0");
    let server = recuse.serve();
    assert_eq!([&server.list("1")["source"], &server.list("2")["source"]], ["popular", "model"]);
    server.embedding("1").expect_problem(503, "corrupt", "damaged");

    server.delete("/v1/users/1").expect(200);
    // The statement fails if any row breaks the constraint.
    recuse.execute(
        "CREATE TABLE kept (user_key BIGINT CHECK (user_key > 0)); INSERT INTO kept SELECT user_key FROM user_vectors",
    );
}
