//! A receipt reads `complete` only when nothing stored or being built holds the person, and then for good.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, eventually};

fn status(server: &Server, receipt: &Value) -> Value {
    server.get(&format!("/v1/deletions/{}", receipt["receipt"].as_str().unwrap())).expect(200)["status"].clone()
}

/// Deletes a newcomer while a training waits to store its model. Returns the receipt, and how the training ended.
fn delete_during_training(
    recuse: &Deployment,
    server: &Server,
    meanwhile: impl FnOnce(),
) -> (Value, Result<String, String>) {
    server.interact("newcomer", &["1", "2"]);
    let obstacle = recuse.hold("LOCK TABLE blob_chunks IN SHARE MODE");
    std::thread::scope(|scope| {
        let training = scope.spawn(|| recuse.attempt("train --model mf"));
        obstacle.await_waiters(1);
        let receipt = server.delete("/v1/users/newcomer").expect(200);
        meanwhile();
        drop(obstacle);
        (receipt, training.join().unwrap())
    })
}

#[test]
fn it_waits_for_a_training_that_has_read_the_person() {
    let recuse = Deployment::on(Kind::Postgres).small("train --model mf");
    let server = recuse.start("serve --no-jobs");
    let (receipt, training) = delete_during_training(&recuse, &server, || {});
    training.unwrap();
    assert!(receipt["next_steps"][0].as_str().unwrap().contains("under way"), "{receipt}");
    assert_eq!([&receipt["status"], &status(&server, &receipt)], ["pending"; 2]);
    assert!(server.metric("recuse_oldest_pending_deletion_seconds") > 0.0);

    recuse.run("train --model mf");
    server.delete("/v1/models/2").expect(200);
    assert_eq!(status(&server, &receipt), "complete");
    assert_eq!(server.metric("recuse_oldest_pending_deletion_seconds"), 0.0);
}

#[test]
fn a_training_that_it_has_given_up_waiting_for_stores_no_model() {
    let recuse = Deployment::on(Kind::Postgres).small("train --model mf");
    let server = recuse.start("serve --no-jobs");
    let (receipt, training) =
        delete_during_training(&recuse, &server, || recuse.execute("UPDATE builds SET until = 0"));
    assert!(training.unwrap_err().contains("a user was deleted meanwhile"));
    assert_eq!(status(&server, &receipt), "complete");
}

#[test]
fn a_merge_that_races_a_deletion_either_goes_with_it_or_is_refused() {
    let recuse = Deployment::on(Kind::Postgres).unaudited();
    let (first, second) = (recuse.start("serve --no-jobs"), recuse.start("serve --no-jobs"));
    for round in 1..=20 {
        let [user, visitor] = [round, round + 100].map(|id| id.to_string());
        let merged = std::thread::scope(|scope| {
            scope.spawn(|| first.delete(&format!("/v1/users/{user}")).expect(200));
            second.merge(&visitor, &user)
        });
        assert!([200, 409].contains(&merged.status), "{merged:?}");
        assert_eq!(second.embedding(&visitor).status, if merged.status == 200 { 404 } else { 200 });
        assert_eq!(first.get(&format!("/v1/users/{user}")).expect(200)["known"], false);
    }
}

#[test]
fn objections_and_the_retention_lead_to_a_retraining_that_goes_live() {
    let recuse = Deployment::on(Kind::Sqlite).small("train --model mf");
    let server = recuse.serve();
    server.put("/v1/settings", &json!({"retrain_after_days": 0})).expect(200);
    server.set_profiling("1", false);
    eventually(|| server.list("2")["model_version"] == 2);

    // Each user keeps their three newest events, and the old model has learnt from far more.
    server.put("/v1/settings", &json!({"retrain_after_days": null})).expect(200);
    let rows = recuse.read("data/interactions.csv");
    let pairs: Vec<Vec<&str>> = rows.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let newest = pairs.chunk_by(|left, right| left[0] == right[0]).flat_map(|own| own.iter().rev().take(3));
    let again: Value = newest.map(|row| json!({"user_id": row[0], "item_id": row[1]})).collect();
    server.post("/v1/interactions", &json!({"interactions": again})).expect(200);
    server.put("/v1/settings", &json!({"retention_days": 30, "retrain_after_days": 0})).expect(200);
    eventually(|| server.list("2")["model_version"] == 3);
}
