//! An objection comes first, whatever else is under way. Each test stops that work at a lock, and objects meanwhile.

use std::process::Stdio;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, REQUESTS, Server};

fn sync(server: &Server, users: &[&str], dry_run: bool) -> Value {
    let rows = users.iter().map(|user| json!({"user_id": user, "attribute": "gender"})).collect_vec();
    server.put("/v1/objections/desk", &json!({"objections": rows, "dry_run": dry_run})).expect(200)
}

#[test]
fn a_sync_holds_up_no_objection_or_click_and_a_dry_run_takes_no_lock() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let [server, other] = [0; 2].map(|_| recuse.start("serve --no-jobs"));
    sync(&server, &["1", "2"], false);

    let all_locks = recuse.hold("SELECT name FROM locks FOR UPDATE");
    assert_eq!(sync(&server, &["1", "3", "4"], true)["added"], 2);
    assert_eq!(sync(&server, &["1", "2"], false)["unchanged"], 2);
    drop(all_locks);

    // The sync has written its new rows by the time that it comes to this one.
    let obstacle = recuse.hold("SELECT digest FROM coverage WHERE user_id = '2' FOR UPDATE");
    std::thread::scope(|scope| {
        scope.spawn(|| sync(&server, &["1", "3", "4"], false));
        obstacle.await_waiters(1);
        let deletion = scope.spawn(|| other.delete("/v1/users/4").expect(200));
        obstacle.await_waiters(2);
        for replica in [&server, &other] {
            replica.withdraw(&replica.unlearn(&json!({"attribute": "gender", "users": ["5"]})));
            replica.interact("5", &["1"]);
        }
        assert_eq!(["2", "3"].map(|user| other.erased(user).len()), [1, 0], "nothing of it shows yet");
        drop(obstacle);
        deletion.join().unwrap();
    });
    assert_eq!(["1", "2", "3"].map(|user| other.erased(user).len()), [1, 0, 1]);
    assert_eq!(other.get(&format!("{REQUESTS}?user=3")).expect(200)["items"][0]["users"], json!(["3"]));
    recuse.run("verify");
}

#[test]
fn a_large_request_holds_up_no_other_and_keeps_no_id_that_was_deleted_meanwhile() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.start("serve --no-jobs");
    recuse.execute(
        "CREATE FUNCTION stop() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NEW; END $$;
        CREATE TRIGGER stop BEFORE INSERT ON coverage FOR EACH ROW WHEN (NEW.user_id = '999') EXECUTE FUNCTION stop()",
    );
    let obstacle = recuse.hold("SELECT pg_advisory_xact_lock(7)");
    let large = std::thread::scope(|scope| {
        let large = scope.spawn(|| server.unlearn(&json!({"attribute": "gender", "users": (1..=1200).collect_vec()})));
        obstacle.await_waiters(1);
        server.unlearn(&json!({"attribute": "gender", "users": ["5"]}));
        server.delete("/v1/users/1").expect(200);
        drop(obstacle);
        large.join().unwrap()
    });
    assert_eq!(large["users"].as_array().unwrap().len(), 1199);
    recuse.run("verify");
}

#[test]
fn clicks_during_an_import_hold_up_no_objection() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.start("serve --no-jobs");
    recuse.write("more.csv", "user_id,item_id\nnewcomer,1\n");
    let obstacle = recuse.hold("LOCK TABLE clicks, users IN SHARE MODE");
    let mut import = recuse.command("import more.csv").stdout(Stdio::null()).spawn().unwrap();
    obstacle.await_waiters(1);

    let clicked = server.items("1", "").swap_remove(0);
    std::thread::scope(|scope| {
        scope.spawn(|| server.interact("1", &[&clicked]));
        obstacle.await_waiters(2);
        server.unlearn(&json!({"attribute": "gender", "users": ["2"]}));
        assert_eq!((server.erased("2").len(), &server.items("1", "")[0]), (1, &clicked));
        drop(obstacle);
    });
    assert!(!server.items("1", "").contains(&clicked), "the click began before the replica's last read");
    assert!(import.wait().unwrap().success());
}

#[test]
fn a_request_waits_for_no_other_job_and_no_queue_refuses_it() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let server = recuse.start("serve --no-jobs");
    let endless = json!({"attribute": "age", "method": "pau-paper", "params": {"steps": 10_000}});
    (0..100).for_each(|_| drop(server.post("/v1/modules", &endless).expect(202)));
    server.post("/v1/modules", &endless).expect_problem(429, "overloaded", "100 such jobs are queued");

    let request = server.post(REQUESTS, &json!({"attribute": "gender", "method": "leace"})).expect(202);
    recuse.execute(
        "WITH RECURSIVE n(i) AS (SELECT 1000 UNION ALL SELECT i + 1 FROM n WHERE i < 11000)
        INSERT INTO jobs (number, id, task, lane, status, requested_by, attempts, created_at)
        SELECT i, i, '{}', 'erasure', 'queued', 'test', 0, 0 FROM n",
    );
    server.withdraw(&server.post(REQUESTS, &json!({"attribute": "gender"})).expect(202));
    recuse.execute("DELETE FROM jobs WHERE number >= 1000");

    let _worker = recuse.start("worker");
    server.await_status(&request, "active");
    assert_eq!(server.get("/v1/modules?attribute=age").expect(200)["items"], json!([]));
}

#[test]
fn the_lookups_of_wrong_keys_share_their_reads() {
    const CALLS: usize = 30;
    let recuse = Deployment::on(Kind::Postgres);
    let officer = recuse.run("keys create office --role officer");
    let server = recuse.start("serve --no-jobs");
    let obstacle = recuse.hold("LOCK TABLE access_keys");
    std::thread::scope(|scope| {
        for _ in 0..CALLS {
            scope.spawn(|| with_key(&server, "recuse_wrong", "GET", "/v1/events", "").expect(503));
        }
    });
    // Each read that timed out has left its session waiting.
    assert!(obstacle.waiters() < CALLS as i64 / 4, "{}", obstacle.waiters());
    drop(obstacle);
    with_key(&server, officer.trim(), "PUT", "/v1/users/1/profiling", r#"{"enabled": false}"#).expect(200);
}
