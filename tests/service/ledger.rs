//! `recuse ledger`. `tests/outside/test_backups.py` runs the manual's whole recipe.

use serde_json::json;

use crate::access::with_key;
use crate::support::{Deployment, REQUESTS, path_of};

on_both_stores!(
    a_replay_repeats_all_that_a_restore_undid_and_a_second_one_nothing,
    a_replay_keeps_a_user_on_a_request_while_it_takes_their_new_visitor_off,
    a_replay_repeats_corrections_and_settings_and_keeps_later_ones,
);

fn a_replay_keeps_a_user_on_a_request_while_it_takes_their_new_visitor_off(recuse: Deployment) {
    let recuse = recuse.with_module();
    let request = recuse.serve().unlearn(&json!({"attribute": "gender", "users": ["1", "2"]}));
    let backup = recuse.copy();

    let server = recuse.serve();
    server.merge("1", "3").expect(200);
    server.delete("/v1/users/3/ids/1").expect(200);
    server.delete(&format!("{}/users/2", path_of(&request))).expect(200);
    server.merge("2", "3").expect(200);
    recuse.run("ledger export ledger.json");

    backup.write("ledger.json", recuse.read("ledger.json"));
    assert!(backup.refuse("ledger export ledger.json").contains("(requests: 1, merges: 1)"));
    backup.run("ledger replay ledger.json");
    backup.run("ledger export ledger.json");
    assert_eq!(backup.start("serve --no-jobs").list("3")["erased"][0]["attribute"], "gender");
}

fn a_replay_repeats_all_that_a_restore_undid_and_a_second_one_nothing(recuse: Deployment) {
    const GONE: &str = "planted-person";
    let recuse = recuse.with_module();
    let server = recuse.serve();
    server.interact(GONE, &["1", "2"]);
    let shared = server.unlearn(&json!({"attribute": "gender", "users": ["1", "2", GONE]}));
    let ended = server.unlearn(&json!({"attribute": "gender", "users": ["3"]}));
    drop(server);
    let backup = recuse.copy();

    let server = recuse.serve();
    let keyed = [("content-type", "application/json"), ("idempotency-key", "ticket")];
    let body = json!({"attribute": "age", "method": "leace", "users": ["4", GONE]}).to_string();
    let later = server.send("POST", &format!("{REQUESTS}?wait=200"), &keyed, &body).expect(201);
    let rows = json!({"objections": [{"user_id": "5", "attribute": "gender", "reference": "A-1"}]});
    server.put("/v1/objections/desk", &rows).expect(200);
    server.put("/v1/users/6/profiling", &json!({"enabled": false})).expect(200);
    server.delete(&format!("{}/users/2", path_of(&shared))).expect(200);
    server.withdraw(&ended);
    server.interact("latecomer", &["1"]);
    for user in [GONE, "latecomer"] {
        server.delete(&format!("/v1/users/{user}")).expect(200);
    }
    let revoked = recuse.run("keys create shop --role admin");
    recuse.run("keys revoke shop");
    let admin = recuse.run("keys create shop --role admin");

    recuse.run("ledger export ledger.json");
    let ledger = recuse.read("ledger.json");
    assert!(ledger.contains("A-1") && !ledger.contains(GONE) && !ledger.contains("latecomer"));
    backup.write("ledger.json", &ledger);
    assert!(backup.dump().contains(GONE));
    let counts = json!({
        "filed": 3, "withdrawn": 1, "taken_off": 1, "merged": 0, "unmerged": 0, "deleted_users": 2, "created_keys": 2,
        "corrections": 0, "settings": 0, "revoked_keys": 1
    });
    let refusal = backup.refuse("ledger export ledger.json");
    assert!(
        refusal.contains("(requests: 5, deletions: 2, keys: 2)") && backup.read("ledger.json") == ledger,
        "{refusal}"
    );
    assert_eq!(backup.json("ledger replay ledger.json"), counts);
    assert!(backup.json("ledger replay ledger.json").as_object().unwrap().values().all(|count| count == 0));
    assert!(!backup.dump().contains(GONE));
    backup.run("verify");
    backup.run("ledger export ledger.json");

    let restored = backup.start("serve --no-jobs");
    for user in ["1", "2", "3", "4", "5", "6", GONE] {
        let path = format!("/v1/users/{user}/recommendations");
        let [before, after] =
            [&server, &restored].map(|server| with_key(server, admin.trim(), "GET", &path, "").expect(200));
        assert_eq!([&after["erased"], &after["source"]], [&before["erased"], &before["source"]], "{user}");
    }
    with_key(&restored, revoked.trim(), "GET", "/v1/events", "").expect_problem(401, "unauthorized", "revoked");
    assert_eq!(
        with_key(&restored, admin.trim(), "PUT", "/v1/objections/desk", &rows.to_string()).expect(200)["refiled"],
        0
    );
    // The request was filed while there was no key.
    backup.execute("DELETE FROM access_keys");
    assert_eq!(restored.send("POST", REQUESTS, &keyed, &body).expect(202)["id"], later["id"]);
    backup.write("old.csv", "user_id,item_id\nlatecomer,1\n");
    assert_eq!(backup.json("import old.csv")["skipped_deleted_users"], 1);

    backup.write("cut.json", &ledger[..ledger.len() / 2]);
    assert!(backup.refuse("ledger replay cut.json").contains("not a whole file"));
    assert!(backup.refuse("ledger export old.csv").contains("not a whole file"));
    assert!(Deployment::on(recuse.kind).refuse("ledger export ledger.json").contains("the database is empty"));
}

fn a_replay_repeats_corrections_and_settings_and_keeps_later_ones(recuse: Deployment) {
    recuse.write(
        "events.csv",
        "user_id,item_id,timestamp\nann,planted,1700000000\nann,tea,1700000001\nbo,planted,1700000002\n",
    );
    recuse.write("users.csv", "user_id,gender\nann,f\nbo,m\ncy,m\n");
    let import = "import events.csv --users users.csv";
    recuse.run(import);
    let backup = recuse.copy();

    let server = recuse.start("serve --no-jobs");
    server.delete("/v1/users/ann/interactions/planted").expect(200);
    for user in ["ann", "bo", "cy"] {
        server.put(&format!("/v1/users/{user}/attributes"), &json!({"gender": null})).expect(200);
    }
    let settings = json!({"exclude_objectors_labels": true, "retention_days": 36_000, "retrain_after_days": 1});
    server.put("/v1/settings", &settings).expect(200);
    recuse.run("ledger export ledger.json");
    let ledger = recuse.read("ledger.json");
    assert!(!ledger.contains("planted") && !ledger.contains("gender"));

    // None of these is a loss, and an old ledger undoes none of them.
    server.put("/v1/users/bo/attributes", &json!({"gender": "f"})).expect(200);
    server.delete("/v1/users/cy").expect(200);
    server.put("/v1/settings", &json!({"retention_days": null})).expect(200);
    assert!(recuse.json("ledger replay ledger.json").as_object().unwrap().values().all(|count| count == 0));
    recuse.run("ledger export ledger.json");

    backup.write("ledger.json", ledger);
    let restored = backup.start("serve --no-jobs");
    restored.put("/v1/settings", &json!({"retrain_after_days": 2})).expect(200);
    let holds = |user: &str, text: &str| restored.disclose(user).to_string().contains(text);
    assert!(holds("ann", "planted") && holds("ann", "gender"));
    assert!(backup.refuse("ledger export ledger.json").contains("(corrections: 4, settings: 2)"));
    backup.run("ledger replay ledger.json");
    backup.run("ledger export ledger.json");
    for file in ["events.csv", "users.csv"] {
        backup.write(file, recuse.read(file));
    }
    backup.run(import);
    assert!(!holds("ann", "planted") && !holds("ann", "gender") && holds("ann", "tea") && holds("bo", "planted"));
    let settings = restored.get("/v1/settings").expect(200);
    assert_eq!([&settings["retention_days"], &settings["retrain_after_days"]], [36_000, 2]);
    assert_eq!(settings["exclude_objectors_labels"], true);
    backup.run("verify");
}
