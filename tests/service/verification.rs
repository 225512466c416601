//! `recuse verify`, after changes that went past the service.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, path_of};

on_both_stores!(each_change_to_the_log_or_the_records_shows);

fn each_change_to_the_log_or_the_records_shows(recuse: Deployment) {
    let recuse = recuse.with_module();
    let head = || recuse.json("report")["log_head"].as_str().unwrap().to_owned();
    let first_head = head();
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["1", "2", "3"], "reason": "a letter"}));
    server.delete(&format!("{}/users/2", path_of(&request))).expect(200);
    server.delete("/v1/users/3").expect(200);
    drop(server);
    recuse.run("keys create old --role auditor");
    recuse.run("keys revoke old");
    let last_head = head();
    assert!(recuse.run(&format!("verify --head {first_head}")).contains(&last_head));
    assert!(recuse.refuse(&format!("verify --head {}", "0".repeat(64))).contains("never had that head"));

    let swap = "UPDATE events SET number = -number WHERE number IN (2, 3); UPDATE events SET number = 5 + number WHERE number < 0";
    for (tampering, said) in [
        ("UPDATE events SET actor = 'key:other' WHERE number = 2", "event 2 does not match its hash"),
        ("DELETE FROM events WHERE number = 2", "event 2 is missing"),
        ("DELETE FROM events WHERE kind = 'key_revoked'", "the log ends at event 9, and 10 were written"),
        (swap, "event 2 does not match its hash"),
        ("UPDATE requests SET activated_at = activated_at - 2592000000000", "differs from the log in its activation"),
        ("UPDATE requests SET status = 'withdrawn'", "differs from the log in its status"),
        ("UPDATE requests SET changed_revision = 0", "replicas may pass it over"),
        ("DELETE FROM deleted_users", "is not among the deleted"),
        ("UPDATE requests SET reason = 'a call'", "(request_received) is about has changed"),
        ("DELETE FROM coverage WHERE user_id = '1'", "(request_received) is about has changed"),
        ("UPDATE coverage SET removal = 1 WHERE user_id = '1'", "taken off request"),
        ("UPDATE coverage SET user_id = '9' WHERE user_id = '1'", "names another user"),
        ("UPDATE modules SET audit = replace(audit, '0.', '0.0')", "has changed since: module 1"),
        ("DELETE FROM blob_chunks WHERE blob IN (SELECT blob FROM modules)", "module 1: "),
        ("UPDATE access_keys SET revoked_at = NULL", "is revoked in the log"),
    ] {
        let copy = recuse.copy();
        copy.execute(tampering);
        let refusal = copy.refuse("verify");
        assert!(refusal.contains(said), "{tampering}: {refusal}");
    }

    let backdated = recuse.copy();
    backdated.execute("UPDATE coverage SET received_at = 0");
    assert!(backdated.run("report --user 1").contains("do not rely on this report"));

    let backdated = recuse.copy();
    backdated.execute("UPDATE requests SET created_at = created_at - 1; UPDATE events SET at = at - 1 WHERE kind = 'request_received'");
    assert!(backdated.refuse("verify").contains("event 5 does not match its hash"));
    assert!(
        backdated.run("report").contains("do not rely on this report") && !recuse.run("report").contains("do not rely")
    );
}

const EVIDENCE: [&str; 16] = [
    "access_keys",
    "audits",
    "blob_chunks",
    "coverage",
    "deleted_users",
    "deleted_vectors",
    "erasers",
    "events",
    "fits",
    "lineup",
    "models",
    "modules",
    "removals",
    "requests",
    "settings",
    "user_vectors",
];

/// One of every kind of record, with a value in every column that this release fills.
fn with_every_record() -> Deployment {
    let recuse = Deployment::on(Kind::Sqlite);
    for line in ["generate data --users 150 --items 40", "import data --bins age=40", "train --model mf --dimensions 8"]
    {
        recuse.run(line);
    }
    recuse.run("train --model mf --dimensions 8 --no-activate");
    recuse.run("export --user-vectors users.csv");
    let server = recuse.serve();
    server.delete("/v1/models/2").expect(200);
    let ask = |attribute, users: &[&str]| json!({"attribute": attribute, "method": "leace", "users": users, "reason": "a letter", "limits": {"min_ndcg_kept": 0}});
    let keyed = [("content-type", "application/json"), ("idempotency-key", "ticket")];
    let first = server
        .send("POST", &format!("{REQUESTS}?wait=200"), &keyed, &ask("gender", &["1", "2"]).to_string())
        .expect(201);
    server.delete(&format!("{}/users/2", path_of(&first))).expect(200);
    server.withdraw(&server.unlearn(&ask("age", &["1"])));
    assert_eq!(server.settle(&json!({"attribute": "gender", "limits": {"max_attack_auc": 0.5}}))["status"], "failed");
    let row = |user| json!({"user_id": user, "attribute": "gender", "received_at": "2024-01-31", "reference": "A-1"});
    server.put("/v1/objections/desk", &json!({"objections": [row("3"), row("4")]})).expect(200);
    server.delete("/v1/users/4").expect(200);
    server.unlearn(&ask("gender", &["5"]));
    server.delete("/v1/users/5").expect(200);
    drop(server);
    for line in ["objections labels exclude", "keys create old --role serve --max-depth 5", "keys revoke old"] {
        recuse.run(line);
    }
    recuse
}

#[test]
fn a_change_to_any_column_of_the_evidence_shows_but_for_those_that_the_manual_names() {
    let recuse = with_every_record();
    recuse.run("verify");
    assert_eq!(recuse.texts("SELECT DISTINCT checksum FROM modules").len(), 2, "each `leace` module has its own");
    let manual = include_str!("../../docs/objections.md");
    for table in recuse.texts("SELECT name FROM sqlite_master WHERE type = 'table' AND name <> '_sqlx_migrations'") {
        assert!(EVIDENCE.contains(&table.as_str()) || manual.contains(&format!("`{table}`")), "is {table} evidence?");
    }

    let mut unnoticed = BTreeSet::new();
    for table in EVIDENCE {
        let mut passes = |what: String, change: &str, rows: &str| {
            let Some(row) = recuse
                .texts(&format!("SELECT CAST(rowid AS TEXT) FROM {table} WHERE {rows} ORDER BY rowid DESC LIMIT 1"))
                .pop()
            else {
                return false;
            };
            let copy = recuse.copy();
            copy.execute(&format!(
                "PRAGMA foreign_keys = OFF; PRAGMA ignore_check_constraints = ON; {change} WHERE rowid = {row}"
            ));
            unnoticed.extend(copy.attempt("verify").is_ok().then_some(what));
            true
        };
        assert!(passes(format!("{table}: a row"), &format!("DELETE FROM {table}"), "1"), "{table} is empty");
        for column in recuse.texts(&format!(
            "SELECT name || ' ' || type || ' ' || (\"notnull\" OR pk) FROM pragma_table_info('{table}')"
        )) {
            let (name, kind) = column.split_once(' ').unwrap();
            let other = match kind.split(' ').next() {
                Some("TEXT") => format!("COALESCE({name}, '') || '1'"),
                Some("BLOB") => format!("CAST('1234' || {name} AS BLOB)"),
                _ => format!("COALESCE({name}, 0) + 1000"),
            };
            let [is_set, is_null] = ["IS NOT NULL", "IS NULL"].map(|test| format!("{name} {test}"));
            let set = |value: &str| format!("UPDATE {table} SET {name} = {value}");
            let had_value = passes(format!("{table}.{name}"), &set(&other), &is_set);
            assert!(passes(format!("{table}.{name}"), &set(&other), &is_null) || had_value);
            if kind.ends_with('0') {
                passes(format!("{table}.{name}"), &set("NULL"), &is_set);
            }
        }
    }
    assert_eq!(Vec::from_iter(&unnoticed), ["deleted_users.user_id"]);
    assert!(unnoticed.iter().all(|column| manual.contains(&format!("`{column}`"))));
}
