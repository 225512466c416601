//! A person's rights: access, deletion with a receipt, correction and retention.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, REQUESTS, Server, eventually, number, path_of};

on_both_stores!(
    a_deleted_person_is_nowhere_once_the_receipt_is_complete,
    a_disclosure_has_all_that_is_held_needs_its_grant_and_is_logged,
    retention_says_how_many_would_go_and_then_deletes_them,
);

const GONE: &str = "planted-person";

fn leace(users: &[&str]) -> Value {
    json!({"attribute": "gender", "method": "leace", "users": users, "limits": {"min_ndcg_kept": 0}})
}

/// How much more alike the model finds the rare items `ours-*` than as rare ones, `theirs-*`, which no user ties together.
fn planted_taste(server: &Server) -> f64 {
    let likeness = |item: usize, group: &str| {
        let others = (0..8).filter(|&other| other != item).map(|other| format!("{group}-{other}")).join(",");
        let list = server.get(&format!("/v1/items/ours-{item}/similar?allow={others}")).expect(200);
        list["items"].as_array().unwrap().iter().map(|one| number(&one["score"])).sum::<f64>() / 7.0
    };
    (0..8).map(|item| likeness(item, "ours") - likeness(item, "theirs")).sum::<f64>() / 8.0
}

fn a_deleted_person_is_nowhere_once_the_receipt_is_complete(recuse: Deployment) {
    let is_stepped = matches!(recuse.kind, Kind::Postgres);
    if is_stepped {
        recuse.set_clock_ahead(0);
    }
    let recuse = recuse.small("train --model mf --dimensions 4");
    let rare =
        |item: usize| format!("{GONE},ours-{item},1\n{},ours-{item},1\n{},theirs-{item},1\n", 20 + item, 40 + item);
    recuse.write("rare.csv", format!("user_id,item_id,timestamp\n{}", (0..8).map(rare).join("")));
    recuse.write("labels.csv", format!("user_id,gender\n{GONE},planted-label\n"));
    for line in ["import rare.csv --users labels.csv", "train --model mf", "export --user-vectors users.csv"] {
        recuse.run(line);
    }
    let server = recuse.serve();
    let mut shared = leace(&[GONE, "1"]);
    shared["reason"] = format!("a letter from {GONE}").into();
    let shared = server.unlearn(&shared);
    let row = json!({"user_id": GONE, "attribute": "gender", "reference": "planted-ticket"});
    server.put("/v1/objections/desk", &json!({"objections": [row]})).expect(200);
    let taste_before = planted_taste(&server);
    assert!([GONE, "planted-label", "planted-ticket"].iter().all(|text| recuse.dump().contains(text)));

    let deleted = server.delete(&format!("/v1/users/{GONE}")).expect(200);
    let receipt = format!("/v1/deletions/{}", deleted["receipt"].as_str().unwrap());
    assert_eq!([&deleted["status"], &deleted["models_holding"]], [&json!("pending"), &json!([2])], "{deleted}");
    assert_eq!(
        server.get(&format!("/v1/deletions?user={GONE}")).expect(200)["items"][0]["receipt"],
        deleted["receipt"]
    );
    assert_eq!(server.delete(&format!("{receipt}/models")).expect(200)["status"], "pending", "the active model stays");
    assert!(server.get(&path_of(&shared)).expect(200)["reason"].is_null());

    // SQLite's clock is the machine's, so the settings and the record move there.
    if is_stepped {
        recuse.set_clock_ahead(31);
    } else {
        server.put("/v1/settings", &json!({"retrain_after_days": 0})).expect(200);
    }
    eventually(|| server.list("1")["model_version"] == 3);
    assert_eq!(server.get(&receipt).expect(200)["models_holding"], json!([2]));
    assert_eq!(server.delete(&format!("{receipt}/models")).expect(200)["status"], "complete");
    assert!(server.get(&format!("/v1/report?format=html&user={GONE}")).body.contains("No stored model rests on them"));
    let taste_after = planted_taste(&server);
    assert!(taste_before > 0.015 && taste_after < taste_before / 3.0, "{taste_before} to {taste_after}");
    assert_eq!(server.erased("1"), ["gender"]);
    drop(server);
    recuse.run("verify");

    if !is_stepped {
        recuse.execute("UPDATE deleted_users SET at = at - 31 * 86400000000");
    }
    let server = recuse.serve();
    eventually(|| server.get(&receipt).expect(200)["id_kept_until"].is_null());
    drop(server);
    assert!(!recuse.dump().contains("planted-"));
}

fn a_disclosure_has_all_that_is_held_needs_its_grant_and_is_logged(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    server.put("/v1/items/7", &json!({"title": "<b>Seven</b>"})).expect(200);
    server.interact("ann", &["7"]);
    server.put("/v1/users/ann/attributes", &json!({"gender": "f", "faith": "planted-label"})).expect(200);
    let request = server.unlearn(&leace(&["ann", "planted-other"]));
    let [plain, granted] = ["plain --role officer", "granted --role officer --may-disclose"]
        .map(|key| recuse.run(&format!("keys create {key}")));
    assert!(recuse.refuse("keys create partner --role read --may-disclose").contains("cannot disclose"));

    let ask = |key: &str, path: &str| with_key(&server, key, "POST", &format!("/v1/users/{path}"), "");
    ask(&plain, "ann/disclosure").expect_problem(403, "forbidden", "--may-disclose");
    ask(&granted, "nobody/disclosure").expect_problem(404, "not_found", "no such user");
    let data = ask(&granted, "ann/disclosure").expect(200);
    assert_eq!(data["attributes"], json!({"faith": "planted-label", "gender": "f"}));
    assert_eq!([&data["interactions"][0]["title"], &data["erased"][0]["attribute"]], ["<b>Seven</b>", "gender"]);
    assert!(data["requests"].to_string().contains(request["id"].as_str().unwrap()));
    let page = ask(&granted, "ann/disclosure?format=html").body;
    assert!(page.contains("planted-label") && page.contains("&lt;b&gt;Seven"));
    assert!(!page.contains("planted-other") && !data.to_string().contains("planted-other"));
    assert_eq!(recuse.json("users disclose ann")["interactions"], data["interactions"]);

    let log = with_key(&server, &plain, "GET", "/v1/events?kind=user_disclosed&user=ann", "").expect(200);
    let actors = log["items"].as_array().unwrap().iter().map(|event| &event["actor"]).collect_vec();
    assert!(actors.len() == 3 && actors[0] == "key:granted", "{log}");

    let correct = |method, path: &str, body| with_key(&server, &plain, method, &format!("/v1/users/ann/{path}"), body);
    correct("PUT", "attributes", r#"{"faith": "other"}"#).expect_problem(403, "forbidden", "setting a label");
    correct("PUT", "attributes", r#"{"faith": null}"#).expect(200);
    correct("DELETE", "interactions/7", "").expect(200);
    let data = recuse.json("users disclose ann");
    assert_eq!([&data["attributes"], &data["interactions"]], [&json!({"gender": "f"}), &json!([])]);
    recuse.run("verify");
}

fn retention_says_how_many_would_go_and_then_deletes_them(recuse: Deployment) {
    let server = recuse.start("serve --no-jobs");
    let old = (0..300).map(|item| json!({"user_id": item % 2, "item_id": item, "timestamp": "2020-01-31"}));
    server.post("/v1/interactions", &json!({"interactions": old.collect_vec()})).expect(200);
    server.interact("1", &["fresh"]);

    let retention = json!({"retention_days": 365});
    let trial = server.put("/v1/settings?dry_run=true", &retention).expect(200);
    assert_eq!([&trial["expiring_interactions"], &trial["expiring_histories"]], [300, 1]);
    assert!(trial["warnings"][1].as_str().unwrap().contains("listed to them again"), "{trial}");
    server.put("/v1/settings?dry_run=true", &trial).expect(200);
    assert!(server.get("/v1/settings").expect(200)["retention_days"].is_null());
    server.put("/v1/settings", &json!({"retention_days": 0})).expect_problem(422, "invalid_field", "every interaction");
    server.put("/v1/settings", &json!({"exclude_objectors_labels": true})).expect(200);
    let settings = server.put("/v1/settings", &retention).expect(200);
    assert_eq!([&settings["exclude_objectors_labels"], &settings["retrain_after_days"]], [&json!(true), &json!(7)]);

    let _worker = recuse.start("worker");
    eventually(|| server.get("/v1/events?kind=interactions_expired").body.contains("300 interactions"));
    assert_eq!(recuse.json("users disclose 1")["interactions"].as_array().unwrap().len(), 1);
    assert_eq!(server.items("nobody", "k=1000"), ["fresh"]);
}

#[test]
fn an_objection_protects_at_once_and_its_retry_replaces_it() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    server.unlearn(&leace(&["2"]));
    let failed = server
        .settle(&json!({"attribute": "gender", "users": ["1"], "limits": {"min_ndcg_kept": 1, "max_attack_auc": 0.5}}));
    assert_eq!([&failed["status"], &server.list("1")["source"]], ["failed", "popular"]);

    let retry = server.unlearn(&leace(&["1"]));
    server.await_status(&failed, "withdrawn");
    server.withdraw(&retry);
    assert_eq!(server.list("1")["source"], "model");
    assert_eq!(server.get(&format!("{REQUESTS}?status=failed")).expect(200)["items"], json!([]));
}

#[test]
fn a_sync_lists_whose_protection_ends_and_applies_only_what_was_previewed() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    let sync = |users: &[&str], query: &str| {
        let rows = users.iter().map(|user| format!("{user},gender\n")).join("");
        server.send(
            "PUT",
            &format!("/v1/objections/desk?{query}"),
            &[("content-type", "text/csv")],
            &format!("user_id,attribute\n{rows}"),
        )
    };
    server.interact("5001.0", &["1"]);
    assert_eq!(sync(&["1", "2", "5001.0"], "").expect(200)["is_new_source"], true);
    server.delete("/v1/users/5001.0").expect(200);
    assert_eq!(sync(&["1", "2", "5001.0"], "").expect(200)["changes"], json!([]), "a deleted user's objection stays");

    let preview = sync(&["1", "3", "5001.0"], "dry_run=true").expect(200);
    let change = |user, change| {
        json!({
            "user_id": user, "attribute": "gender", "change": change,
            "stays_covered": false, "known": true, "received_at": null, "reference": null
        })
    };
    assert_eq!(preview["changes"], json!([change("2", "removed"), change("3", "added")]));
    sync(&["1", "2", "4", "5001.0"], "").expect(200);
    sync(&["1", "3", "5001.0"], &format!("if_version={}", preview["version"])).expect_problem(
        409,
        "source_changed",
        "preview",
    );
    assert_eq!(server.get("/v1/objections").expect(200)["items"], json!([{"name": "desk", "objections": 4}]));
}
