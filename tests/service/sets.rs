//! Several attributes for one user: each set that is in use has one eraser, which is audited before it is served.

use serde_json::{Value, json};

use crate::attributes::add_columns;
use crate::support::{Deployment, Kind, REQUESTS, Server, eventually, number, path_of};

on_both_stores!(slow: only_the_sets_in_use_are_fitted_and_until_then_nobody_is_less_erased);

/// The sets whose erasers have been stored, as the log names them.
fn fitted_sets(server: &Server) -> Vec<String> {
    let events = server.get("/v1/events?kind=eraser_stored").expect(200);
    events["items"].as_array().unwrap().iter().map(|event| event["detail"].as_str().unwrap().into()).collect()
}

fn only_the_sets_in_use_are_fitted_and_until_then_nobody_is_less_erased(recuse: Deployment) {
    let recuse = recuse.unaudited();
    add_columns(&recuse, "odd", "", |user, _, _| (user % 2).to_string());
    let server = recuse.start("serve --no-jobs");
    let ask = |attribute, user| json!({"attribute": attribute, "method": "leace", "users": [user]});

    let worker = recuse.start("worker");
    let [age, gender, _] = ["age", "gender", "odd"].map(|attribute| server.unlearn(&ask(attribute, "1")));
    assert_eq!(fitted_sets(&server), ["module 1 with 2", "module 1 with 2 with 3"]);
    let all_three = server.bytes("1");
    drop(worker);

    // A withdrawal into a set that was never fitted leaves the larger one in place, and says so.
    let since = number(&recuse.json("export --user-vectors all.csv")["revision"]);
    let hurried = server.delete(&format!("{}?wait=0", path_of(&age))).expect(200);
    assert!(hurried["warnings"][0].as_str().unwrap().contains("still being fitted"), "{hurried}");
    assert_eq!(server.bytes("1"), all_three);
    let since = number(&recuse.json(&format!("export --user-vectors some.csv --since {since}"))["revision"]);
    let worker = recuse.start("worker");
    server.withdraw_and_wait(&age);
    assert_eq!(server.erased("1"), ["gender", "odd"]);
    assert_eq!(recuse.json(&format!("export --user-vectors some.csv --since {since}"))["users"], 1);
    drop(worker);

    // A set that comes back needs no worker.
    assert_eq!(server.post(REQUESTS, &ask("age", "1")).expect(202)["status"], "active");
    assert_eq!(server.bytes("1"), all_three);

    // A new set is fitted before its request is active. Meanwhile `until_active` decides.
    server.unlearn(&ask("odd", "2"));
    let only_odd = server.bytes("2");
    let mut unhurried = ask("age", "2");
    unhurried["until_active"] = "unchanged".into();
    let queued = server.post(REQUESTS, &unhurried).expect(202);
    assert_eq!((&queued["status"], server.bytes("2")), (&json!("queued"), only_odd));
    server.post(REQUESTS, &ask("age", "2")).expect(202);
    assert_eq!(server.list("2")["source"], "popular");
    let _worker = recuse.start("worker");
    server.await_status(&queued, "active");
    assert_eq!(server.erased("2"), ["age", "odd"]);

    // A model keeps its erasers, so going back to it fits nothing.
    server.withdraw_and_wait(&gender);
    let served = ["1", "2"].map(|user| server.bytes(user));
    recuse.run("train --model mf --seed 1");
    let fitted = fitted_sets(&server);
    assert_eq!(fitted.len(), 5, "{fitted:?}");
    server.activate("models", 1).expect(200);
    assert_eq!((["1", "2"].map(|user| server.bytes(user)), fitted_sets(&server)), (served, fitted));
    recuse.run("verify");
}

#[test]
fn a_merge_into_a_set_with_no_larger_one_gives_the_popular_list_until_that_is_fitted() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.start("serve --no-jobs");
    let worker = recuse.start("worker");
    server.interact("phone", &["1"]);
    server.unlearn(&json!({"attribute": "age", "method": "leace", "users": ["phone"]}));
    server.unlearn(&json!({"attribute": "gender", "users": ["1"]}));
    drop(worker);

    server.get("/v1/users/1/recommendations?preview=age").expect_problem(409, "erasure_pending", "`age`, `gender`");
    server.post("/v1/users/1/merge", &json!({"from": "phone"})).expect(200);
    assert_eq!(server.list("1")["items"], server.list("nobody")["items"]);
    server.embedding("1").expect_problem(409, "erasure_pending", "no eraser yet");

    let _worker = recuse.start("worker");
    eventually(|| server.erased("1") == ["age", "gender"]);
}

#[test]
fn a_set_erases_each_attribute_about_as_well_as_its_module_does() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let requests = ["age", "gender"]
        .map(|attribute| server.unlearn(&json!({"attribute": attribute, "limits": {"min_ndcg_kept": 0}})));

    let report = server.get("/v1/report").expect(200);
    for request in &requests {
        let together: &Value = &report["combinations"][0]["audits"][request["attribute"].as_str().unwrap()];
        assert!(number(&together["attack_auc_before"]) > 0.65 && together["verdict"] == "reduced", "{together}");
        for figure in ["attack_auc_after", "list_auc_after", "long_list_auc_after"] {
            // With 300 audit users, an AUC has a standard error of 0.03.
            let [together, alone] = [together, &request["audit"]].map(|audit| number(&audit[figure]));
            assert!(
                together < alone + 0.06,
                "{figure} of {}: {together} together, {alone} alone",
                request["attribute"]
            );
        }
    }
}
