//! One replica, and each way in which its database can fail it.

use serde_json::json;

use crate::access::with_key;
use crate::support::{Deployment, FragileDatabase, Kind, REQUESTS, Relay, Server, eventually, item_ids};

/// A database with a model and an idle module for gender, and a deployment that reaches it through the relay.
fn behind_a_relay() -> (FragileDatabase, Relay, Deployment) {
    let database = FragileDatabase::start();
    let relay = database.relay();
    let recuse = Deployment::at(relay.url.clone()).small("train --model mf");
    recuse.serve().replace(&json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0}}));
    (database, relay, recuse)
}

fn object(server: &Server, user: &str) -> crate::support::Answer {
    server.post(REQUESTS, &json!({"attribute": "gender", "users": [user], "limits": {"min_ndcg_kept": 0}}))
}

#[test]
fn without_its_primary_a_replica_serves_popular_lists_and_then_recovers() {
    let (mut database, relay, recuse) = behind_a_relay();
    let server = recuse.serve();
    let standby = database.start_standby();
    object(&server, "1").expect(202);
    let erased = server.sample();
    relay.cut_connections();
    assert_eq!(server.sample(), erased, "a dropped connection alone changes nothing");

    let is_cut_off = |cause: &str| {
        let list = server.list("1");
        assert!(list["source"] == "popular" && !item_ids(&list).is_empty(), "{list}");
        for answer in [server.embedding("1"), server.get("/readyz"), object(&server, "2")] {
            answer.expect_problem(503, "unavailable", cause);
            assert!(answer.headers.contains_key("retry-after"));
        }
    };
    let recovers = || {
        eventually(|| server.get("/readyz").status == 200);
        assert_eq!((server.sample(), server.metric("recuse_takes_objections")), (erased.clone(), 1.0));
    };

    relay.lead_to(Some(&standby));
    is_cut_off("standby");
    assert_eq!(server.metric("recuse_takes_objections"), 0.0);
    assert!(recuse.refuse("serve").contains("standby"));
    assert!(server.metric(r#"recuse_lists_total{reason="unavailable",source="popular"}"#) >= 1.0);
    let (login, rest) = recuse.url.split_once('@').unwrap();
    let name = rest.split_once('/').unwrap().1;
    recuse.run(&format!("keys list --database-url {login}@{standby},{}/{name}", database.address));
    relay.lead_to(Some(&database.address));
    recovers();

    database.obey("crash");
    is_cut_off("database");
    database.obey("start");
    recovers();
}

#[test]
fn a_connection_that_goes_silent_is_given_up_and_its_locks_are_freed() {
    let (_database, relay, recuse) = behind_a_relay();
    let server = recuse.start("serve --no-jobs");

    // In mid-statement, with the lock that every objection needs.
    relay.swallow_at("UPDATE requests SET created_at");
    object(&server, "1").expect_problem(503, "unavailable", "gone silent");
    assert_eq!(object(&server, "1").expect(202)["status"], "active");

    // As the one connection for objections is handed back.
    server.sample();
    relay.swallow_at("ROLLBACK");
    server.post(REQUESTS, &json!({"attribute": "faith"})).expect(422);
    eventually(|| relay.has_swallowed());
    assert_eq!(object(&server, "2").expect(202)["status"], "active");

    // While the replica catches up.
    server.sample();
    relay.swallow_at("FROM requests LEFT JOIN coverage");
    object(&server, "3").expect(202);
    eventually(|| server.list("3")["source"] == "model");
    assert!(relay.has_swallowed() && server.erased("3") == ["gender"]);
}

#[test]
fn a_replica_that_is_cut_off_serves_nothing_personal_to_any_key() {
    let (database, relay, recuse) = behind_a_relay();
    let key = recuse.run("keys create shop --role serve");
    let server = recuse.start("serve --no-jobs");
    let get = |path: &str| with_key(&server, key.trim(), "GET", &format!("/v1/users/{path}"), "");
    let list = |user: &str| item_ids(&get(&format!("{user}/recommendations?k=1000")).expect(200));
    let anyones = list("nobody");
    assert!(list("1").len() < anyones.len());

    // Meanwhile the key may have been revoked, or the user's profiling switched off.
    relay.lead_to(None);
    assert_eq!(list("1"), anyones);
    relay.lead_to(Some(&database.address));
    recuse.run("keys revoke shop");
    eventually(|| get("1/recommendations").status == 401);
}

#[test]
fn a_slow_statement_is_waited_for_and_shows_in_the_metric() {
    let recuse = Deployment::on(Kind::Postgres);
    let server = recuse.start("serve --no-jobs");
    let obstacle = recuse.hold("SELECT name FROM locks WHERE name = 'revision' FOR UPDATE");
    std::thread::scope(|scope| {
        let switch = scope.spawn(|| server.put("/v1/users/1/profiling", &json!({"enabled": false})));
        obstacle.await_waiters(1);
        // Each scrape waits for three seconds, so together they outlast the watchdog's looks.
        assert_eq!([0; 2].map(|_| server.metric("recuse_takes_objections")), [0.0; 2]);
        drop(obstacle);
        switch.join().unwrap().expect(200);
    });
}
