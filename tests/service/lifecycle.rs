//! One request, from filing to withdrawal, with what can go wrong between.

use serde_json::{Value, json};

use crate::support::{Deployment, REQUESTS, path_of, present};

on_both_stores!(slow:
    an_erasure_lowers_the_attack_survives_a_kill_and_is_withdrawn_exactly,
    a_withdrawal_during_training_attaches_nothing,
    a_failed_training_leaves_serving_as_it_was,
    an_acknowledged_request_is_finished_after_a_kill,
    a_damaged_module_is_never_served_and_its_users_never_get_their_base_vector,
);

/// Trains for minutes, so the test decides what happens first.
pub fn endless() -> Value {
    json!({"attribute": "gender", "params": {"steps": 10_000}})
}

fn an_erasure_lowers_the_attack_survives_a_kill_and_is_withdrawn_exactly(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.spawn("serve");
    let original = server.sample();

    let request = server.unlearn(&json!({"attribute": "gender"}));
    let figure = |name: &str| request["audit"][name].as_f64().unwrap();
    assert!(figure("attack_auc_before") > 0.78 && figure("attack_auc_after") < 0.68, "{request}");
    assert!(figure("ndcg_after") > 0.75 * figure("ndcg_before"), "{request}");
    assert_eq!(request["audit"]["verdict"], "reduced");
    assert_eq!(
        server.list("1")["erased"],
        json!([{"attribute": "gender", "module_version": present(&request["module_version"])}])
    );
    let erased = server.sample();
    let vector = |bytes: &[String; 2]| present(&serde_json::from_str::<Value>(&bytes[1]).unwrap()["vector"]);
    assert!(erased.iter().zip(&original).all(|(erased, original)| vector(erased) != vector(original)));

    drop(server);
    let server = recuse.serve();
    assert_eq!(server.sample(), erased);

    server.withdraw(&request);
    assert_eq!(server.sample(), original);
    let record = server.get(&path_of(&request)).body;
    assert_eq!(server.delete(&path_of(&request)).body, record, "a second withdrawal changes nothing");

    let again = server.post(REQUESTS, &json!({"attribute": "gender"})).expect(202);
    assert_eq!((&again["status"], &again["module_version"]), (&json!("active"), &request["module_version"]));
    assert_eq!(server.sample(), erased);
}

fn a_withdrawal_during_training_attaches_nothing(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let server = recuse.serve();
    let original = server.sample();
    let filed = server.post(REQUESTS, &endless());
    let request = filed.expect(202);
    assert_eq!(filed.headers["location"], path_of(&request));
    server.await_status(&request, "training");
    assert_eq!(server.sample(), original, "training does not block serving");

    server.withdraw(&request);
    // The worker takes one job at a time, so once this one has ended the first has too.
    server.replace(&json!({"attribute": "age", "method": "leace"}));
    assert_eq!(server.get("/v1/modules?attribute=gender").expect(200)["items"], json!([]));
    assert_eq!(server.get(&path_of(&request)).expect(200)["status"], "withdrawn");
    assert_eq!(server.sample(), original);
}

fn a_failed_training_leaves_serving_as_it_was(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    server.unlearn(&json!({"attribute": "age", "method": "leace"}));
    let before = server.sample();

    let ruinous =
        server.settle(&json!({"attribute": "gender", "params": {"learning_rate": 10, "steps": 3, "strength": 1}}));
    assert_eq!(ruinous["status"], "failed", "{ruinous}");
    let error = &ruinous["error"];
    let diverged =
        error["code"] == "training_failed" && error["detail"].as_str().unwrap().contains("training diverged");
    assert!(diverged || error["code"] == "limit_not_met", "{ruinous}");

    let unreachable =
        server.settle(&json!({"attribute": "gender", "method": "leace", "limits": {"max_attack_auc": 0.5}}));
    assert_eq!(unreachable["error"]["code"], "limit_not_met");
    assert!(unreachable["audit"]["attack_auc_after"].as_f64().unwrap() > 0.5, "the audit shows why");

    assert_eq!(server.sample(), before);
    assert_eq!(server.get("/v1/modules?attribute=gender").expect(200)["items"], json!([]));
    server.unlearn(&json!({"attribute": "gender", "method": "leace"}));
}

fn an_acknowledged_request_is_finished_after_a_kill(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let request =
        recuse.spawn("serve --no-jobs").post(REQUESTS, &json!({"attribute": "gender", "method": "leace"})).expect(202);
    assert_eq!(request["status"], "queued");
    let (server, _worker) = (recuse.start("serve --no-jobs"), recuse.start("worker"));
    server.await_status(&request, "active");
    assert_eq!(server.erased("1"), ["gender"]);
}

fn a_damaged_module_is_never_served_and_its_users_never_get_their_base_vector(recuse: Deployment) {
    let recuse = recuse.with_module();
    recuse.serve().unlearn(&json!({"attribute": "gender", "users": ["1"], "method": "leace"}));
    recuse.execute("UPDATE blob_chunks SET bytes = substr(bytes, 2) WHERE blob IN (SELECT blob FROM modules)");

    let server = recuse.serve();
    assert_eq!(server.list("1")["source"], "popular");
    server.embedding("1").expect_problem(503, "corrupt", "damaged");
    assert_eq!(server.list("2")["source"], "model");
    server.replace(&json!({"attribute": "gender", "method": "leace"}));
    assert_eq!(server.erased("1"), ["gender"]);
}
