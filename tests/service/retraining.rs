//! The service trains its model again by itself.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, eventually};

fn retrainings(server: &Server) -> Vec<Value> {
    let jobs = server.get("/v1/jobs").expect(200);
    jobs["items"].as_array().unwrap().iter().filter(|job| job["task"]["kind"] == "retrain").cloned().collect()
}

/// Waits for the end of the `count`th retraining, and holds the erasure to be in force all the while.
fn await_retraining(server: &Server, count: usize) -> Value {
    eventually(|| {
        assert_eq!(server.erased("1"), ["gender"]);
        retrainings(server).get(count - 1).is_some_and(|job| !job["finished_at"].is_null())
    });
    retrainings(server).into_iter().nth(count - 1).unwrap()
}

fn state(server: &Server) -> Value {
    server.get("/v1/settings").expect(200)["retraining"]["state"].clone()
}

#[test]
fn two_workers_retrain_once_a_worse_model_stays_off_and_a_rollback_pauses_it() {
    let recuse = Deployment::on(Kind::Postgres).small("train --model mf");
    recuse.set_clock_ahead(0);
    let server = recuse.start("serve --no-jobs");
    let _workers = [recuse.start("worker"), recuse.start("worker")];
    server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["1"], "limits": {"min_ndcg_kept": 0}}));
    server.interact("newcomer", &["1", "2"]);
    server.interact("unprofiled", &["1", "only-theirs"]);
    server.put("/v1/users/unprofiled/profiling", &json!({"enabled": false})).expect(200);
    assert!(retrainings(&server).is_empty());

    recuse.set_clock_ahead(8);
    assert_eq!(await_retraining(&server, 1)["status"], "succeeded");
    assert_eq!(server.metric("recuse_retraining_failures"), 0.0);
    assert_eq!(server.list("1")["model_version"], 2);
    server.get("/v1/items/only-theirs/similar").expect_problem(404, "no_vector", "");

    // The next one is trained with the settings that are stored for this one.
    recuse.execute(
        r#"UPDATE models SET recipe = replace(recipe, '"dimensions":null', '"dimensions":2') WHERE version = 2"#,
    );
    server.interact("newcomer", &["3"]);
    recuse.set_clock_ahead(16);
    let worse = await_retraining(&server, 2);
    assert!(worse["error"]["detail"].as_str().is_some_and(|detail| detail.contains("clearly under")), "{worse}");
    assert_eq!(server.metric("recuse_retraining_failures"), 1.0);
    assert_eq!(server.list("1")["model_version"], 2);

    server.activate("models", 1).expect(200);
    assert_eq!(state(&server), "paused");
    assert_eq!(retrainings(&server).iter().map(|job| &job["task"]["version"]).collect_vec(), [1, 2]);
    server.put("/v1/settings", &json!({"retrain_after_days": 30})).expect(200);
    assert_eq!(state(&server), "on");
}

#[test]
fn a_model_with_a_privacy_budget_is_not_retrained_and_the_receipt_says_so() {
    let recuse = Deployment::on(Kind::Sqlite).small("train --model mf --dp-epsilon 3");
    let server = recuse.serve();
    assert_eq!(state(&server), "not_applicable");
    assert!(server.delete("/v1/users/1").expect(200)["next_steps"][0].as_str().unwrap().contains("--dp-epsilon"));
}
