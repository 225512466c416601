//! Objections in step with a list, the profiling switch, and what a deleted user leaves behind.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, REQUESTS, number, path_of};

on_both_stores!(
    a_sync_makes_one_sources_objections_exactly_its_rows,
    without_profiling_all_get_the_same_popular_list_and_no_vector,
    nothing_stores_a_deleted_id_again,
);

fn sync(recuse: &Deployment, rows: &str, flags: &str) -> [Value; 4] {
    recuse.write("today.csv", format!("user_id,attribute,received_at,reference\n{rows}"));
    let counts = recuse.json(&format!("objections sync today.csv {flags}"));
    ["added", "removed", "unchanged", "unknown_users"].map(|name| counts[name].clone())
}

fn a_sync_makes_one_sources_objections_exactly_its_rows(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    let covered = || ["1", "2", "3", "4"].map(|user| !server.erased(user).is_empty());
    let events = || server.get("/v1/events").body;

    let rows = "1,gender,2024-01-31,A-1\n2,Gender,,\n2,gender,,\n3,gender,,\nstranger,gender,,\n";
    let before = events();
    assert_eq!(sync(&recuse, rows, "--dry-run"), [4, 0, 0, 1]);
    assert_eq!((covered(), events()), ([false; 4], before));
    assert_eq!(sync(&recuse, rows, ""), [4, 0, 0, 1]);
    let before = events();
    assert_eq!(sync(&recuse, rows, ""), [0, 0, 4, 1]);
    assert_eq!((covered(), events()), ([true, true, true, false], before));

    let other = server.put("/v1/objections/desk", &json!({"objections": [{"user_id": 3, "attribute": "gender"}]}));
    assert_eq!(other.expect(200)["requests"][0]["status"], "active");
    assert_eq!(sync(&recuse, "1,gender,2024-01-30,A-1\nstranger,gender,,\n4,gender,,\n", ""), [1, 2, 2, 1]);
    assert_eq!(covered(), [true, false, true, true], "user 3 has objected elsewhere too");
    let report = server.get("/v1/report?user=1").expect(200);
    let last = &report["requests"][1];
    assert_eq!([&last["received_at"], &last["reference"], &last["status"]], ["2024-01-30T00:00:00Z", "A-1", "active"]);

    for (rows, cause) in [
        ("", "is empty"),
        ("1,gender,,\n", "remove 2 of the 3"),
        ("1,gender,,\n4,gender,,\n2,faith,,\n", "no attribute `faith`"),
        ("1,gender,soon,\n", "line 2"),
    ] {
        recuse.write("today.csv", format!("user_id,attribute,received_at,reference\n{rows}"));
        assert!(recuse.refuse("objections sync today.csv").contains(cause), "{cause}");
    }
    assert_eq!(covered(), [true, false, true, true]);
    assert_eq!(sync(&recuse, "", "--force"), [0, 3, 0, 0]);
    assert_eq!(sync(&recuse, "2,gender,,\n", ""), [1, 0, 0, 0]);
    assert_eq!(covered(), [false, true, true, false]);
    recuse.run("verify");
}

#[test]
fn a_large_sync_is_one_row_of_the_report_and_holds_its_users_until_there_is_a_module() {
    let recuse = Deployment::on(Kind::Postgres).trained();
    let server = recuse.start("serve --no-jobs");
    let rows = (1..=20_000).map(|user| format!("{user},gender,,\n")).join("");
    assert_eq!(sync(&recuse, &rows, ""), [20_000, 0, 0, 18_800]);
    assert_eq!(server.list("1")["source"], "popular");
    assert_eq!(server.get("/v1/report").expect(200)["requests"].as_array().unwrap().len(), 1);
}

fn without_profiling_all_get_the_same_popular_list_and_no_vector(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    server.unlearn(&json!({"attribute": "gender", "users": ["2"]}));
    let original = server.sample();
    let switch = |user: &str, enabled: bool| {
        server.put(&format!("/v1/users/{user}/profiling"), &json!({"enabled": enabled})).expect(200)
    };

    assert_eq!(switch("1", false), switch("1", false));
    switch("2", false);
    for user in ["1", "2"] {
        assert_eq!(server.list(user)["items"], server.list("nobody")["items"]);
        server.embedding(user).expect_problem(409, "profiling_disabled", "switched off");
        let session = server.post("/v1/recommendations", &json!({"user_id": user, "history": ["1"]})).expect(200);
        let erased =
            server.post("/v1/erase", &json!({"model_version": 1, "rows": [{"user_id": user, "vector": vec![1; 32]}]}));
        assert_eq!(
            [&session["results"][0]["source"], &erased.expect(200)["results"][0]["vector"]],
            [&json!("popular"), &Value::Null]
        );
    }
    assert_eq!(recuse.json("export --user-vectors all.csv")["users_without_vector"], json!(["1", "2"]));
    recuse.run("export --eraser eraser");
    assert_eq!(server.get("/v1/users/1/profiling").expect(200)["enabled"], false);
    assert!(recuse.run("report --user 1").contains("switches profiling off"));

    assert_eq!([&switch("1", true)["enabled"], &switch("2", true)["enabled"]], [true, true]);
    assert_eq!(server.sample(), original);
    let report = server.get("/v1/report?user=1").expect(200);
    assert!(report["requests"][0]["popular_list"]["until"].is_string(), "{report}");
    assert_eq!([&report["exports"][0]["kind"], &report["exports"][1]["kind"]], ["vectors_exported", "eraser_exported"]);
    recuse.run("verify");
}

#[test]
fn a_request_counts_its_unknown_users_and_objectors_labels_can_be_kept_out_of_fits() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let nobody = server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["1.0", "2.0"]}));
    assert!(
        nobody["unknown_users"] == 2 && nobody["warnings"][0].as_str().unwrap().contains("covers nobody"),
        "{nobody}"
    );

    let request = server.unlearn(&json!({"attribute": "gender", "users": (1..=200).collect_vec()}));
    let labels = |audit: &Value| number(&audit["samples"]["fit_labels"]) + number(&audit["samples"]["audit_labels"]);
    assert_eq!((labels(&request["audit"]), &request["unknown_users"]), (1200.0, &json!(0)));

    recuse.run("objections labels exclude");
    server.put("/v1/users/201/profiling", &json!({"enabled": false})).expect(200);
    server.replace(&json!({"attribute": "gender", "method": "leace"}));
    assert_eq!(labels(&server.get(&path_of(&request)).expect(200)["audit"]), 999.0);
}

fn nothing_stores_a_deleted_id_again(recuse: Deployment) {
    const GONE: &str = "planted-person";
    let recuse = recuse.with_module();
    let server = recuse.serve();
    // What a thief of the files would have, without any help from a checkpoint.
    let stored = || match recuse.kind {
        Kind::Postgres => recuse.dump(),
        Kind::Sqlite => ["recuse.db", "recuse.db-wal"]
            .map(|name| String::from_utf8_lossy(&std::fs::read(recuse.path(name)).unwrap()).into_owned())
            .concat(),
    };
    let row = format!("{GONE},gender,,planted-reference\n");
    server.put(&format!("/v1/users/{GONE}/attributes"), &json!({"gender": "planted-label"})).expect(200);
    sync(&recuse, &row, "");
    assert!([GONE, "planted-label", "planted-reference"].iter().all(|text| stored().contains(text)));

    server.delete(&format!("/v1/users/{GONE}")).expect(200);
    for labels in [json!({}), json!({"gender": null})] {
        server.put(&format!("/v1/users/{GONE}/attributes"), &labels).expect(200);
    }
    server.post(REQUESTS, &json!({"attribute": "gender", "users": [GONE]})).expect(202);
    assert_eq!([sync(&recuse, &row, ""), sync(&recuse, &row, "--source other")], [[0, 0, 1, 1], [1, 0, 0, 1]]);
    assert!(!stored().contains("planted-"));
    recuse.run("verify");
}

#[test]
fn an_attribute_that_cannot_be_erased_holds_up_no_other_row_of_a_sync() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    server.put("/v1/users/1/attributes", &json!({"faith": "x"})).expect(200);
    recuse.write("today.csv", "user_id,attribute\n1,faith\n2,gender\n");
    assert!(recuse.run("objections sync today.csv").contains("`faith` get the popular list until a later sync"));
    assert_eq!(server.list("1")["source"], "popular");
    assert_eq!(server.erased("2"), ["gender"]);
}
