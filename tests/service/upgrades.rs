//! Databases that outlive a process: those of earlier and later releases, and backups.

use std::path::Path;

use recuse_core::dataset::UserId;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, number, present};

on_both_stores!(
    a_database_of_each_format_gives_its_recorded_answers,
    a_visitor_whom_format_3_merged_into_two_users_leaves_both_covered,
    a_database_of_a_later_release_is_refused_and_left_alone,
    a_backup_that_was_taken_while_serving_restores_the_same_answers,
    a_damaged_model_or_eraser_is_never_served,
);

/// The fields that `CHANGELOG.md` says are gone.
const RETIRED: [&str; 3] = ["decoys", "decoys_per_seen_item", "linear_weight"];

/// A later release may add fields, and change none.
fn holds(found: &Value, recorded: &Value) -> bool {
    match (found, recorded) {
        (Value::Object(found), Value::Object(recorded)) => recorded.iter().all(|(name, value)| {
            RETIRED.contains(&name.as_str()) || found.get(name).is_some_and(|found| holds(found, value))
        }),
        (Value::Array(found), Value::Array(recorded)) => {
            found.len() == recorded.len() && found.iter().zip(recorded).all(|(found, value)| holds(found, value))
        }
        _ => found == recorded,
    }
}

pub fn restore(recuse: &Deployment, backup: &Path) {
    match recuse.kind {
        Kind::Sqlite => drop(std::fs::copy(backup, recuse.path("recuse.db")).unwrap()),
        Kind::Postgres => {
            std::fs::copy(backup, recuse.path("restored")).unwrap();
            recuse.postgres_tool("pg_restore --clean --if-exists --no-owner --single-transaction restored");
        }
    }
}

fn a_database_of_each_format_gives_its_recorded_answers(recuse: Deployment) {
    let store = format!("{:?}", recuse.kind).to_lowercase();
    let formats: Vec<_> =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").read_dir().unwrap().flatten().collect();
    assert!(!formats.is_empty());
    for folder in formats.iter().map(|entry| entry.path()) {
        let recuse = Deployment::on(recuse.kind);
        restore(&recuse, &folder.join(format!("{store}.backup")));
        let mut answers: Value =
            serde_json::from_slice(&std::fs::read(folder.join(format!("{store}.json"))).unwrap()).unwrap();
        // An audit that had decoys now says so, and the probe no longer counts as a channel that an erasure could close.
        let audit = &mut answers["/v1/unlearning-requests?status=withdrawn"]["items"][0]["audit"];
        if audit.get("decoys_per_seen_item").is_some() {
            let warning =
                "its lists were measured with items withheld, which no longer happens, so their figures are too low";
            audit["warnings"].as_array_mut().unwrap().push(warning.into());
            audit.as_object_mut().unwrap().remove("worst_channel");
        }
        // The summary is made from the figures when it is read, and now also names the class that keeps least.
        audit.as_object_mut().unwrap().remove("summary");
        let before = recuse.dump();
        // A recorded database grows old, so an audit and a retraining are due.
        let server = recuse.start("serve --no-jobs");
        for (path, recorded) in answers.as_object().unwrap() {
            let found = server.get(path).json();
            // Format 1 gave two folded-in users with one history the same `dp` noise, so this user's is drawn anew.
            if folder.ends_with("1") && path.starts_with("/v1/users/new/") {
                assert!(!holds(&found, recorded) && holds(&found["erased"], &recorded["erased"]), "{found}");
                continue;
            }
            assert!(holds(&found, recorded), "{}: {path} gives {found}", folder.display());
        }
        let head = recuse.json("report")["log_head"].as_str().unwrap().to_owned();
        assert_eq!(before.contains(&head), !folder.ends_with("1"), "the upgrade keeps the head of a log that had one");
        // The statement fails if the vector of user 4, who was deleted, has a row, or if model 1 has none.
        recuse.execute(
            "CREATE TABLE kept (stored BIGINT CHECK (stored > 100), deleted BIGINT CHECK (deleted = 0));
            INSERT INTO kept SELECT (SELECT COUNT(*) FROM user_vectors JOIN models USING (blob) WHERE version = 1),
                (SELECT COUNT(*) FROM user_vectors JOIN deleted_users USING (user_key))",
        );
        // PostgreSQL's dump has the weights in hexadecimal.
        let dump = recuse.dump();
        let has = |name: &str| dump.contains(name) || dump.contains(&hex::encode(name));
        assert!(has("readings") && !has("decoys.key"));
        // The models that are not being served still load, and the database still takes changes.
        for version in 1..=3 {
            let comparison = server.get(&format!("/v1/models/{version}/comparison/1")).expect(200);
            assert!(number(&comparison["users"]) > 100.0, "{comparison}");
        }
        server.put("/v1/settings", &json!({"retrain_after_days": null})).expect(200);
        let _worker = recuse.start("worker");
        server.activate("models", 2).expect(200);
        assert_eq!(server.erased("1"), ["age", "gender"]);

        let verified = recuse.run(&format!("verify --head {head}"));
        assert!(
            verified.contains("Its chain holds from") && verified.contains("events are older") == folder.ends_with("1")
        );
        recuse.execute("UPDATE events SET actor = 'other' WHERE number = 1");
        let cause =
            if folder.ends_with("1") { "has changed since the chain began" } else { "event 1 does not match its hash" };
        assert!(recuse.refuse("verify").contains(cause));
    }
}

fn a_visitor_whom_format_3_merged_into_two_users_leaves_both_covered(recuse: Deployment) {
    let name = format!("tests/formats/3/{:?}.backup", recuse.kind).to_lowercase();
    restore(&recuse, &Path::new(env!("CARGO_MANIFEST_DIR")).join(name));
    // User 6 has switched profiling off. They were merged into 7, then into 8, and 7 into 9 with a row for the chain.
    let [six, seven, eight, nine] = ["6", "7", "8", "9"].map(|id| id.parse::<UserId>().unwrap().digest());
    recuse.execute(&format!(
        "INSERT INTO merges VALUES ('{seven}', '{six}', 5, 1), ('{eight}', '{six}', 5, 2), ('{nine}', '{seven}', 6, 3), ('{nine}', '{six}', 5, 3)"
    ));
    let undefined = "undefined".parse::<UserId>().unwrap().digest();
    recuse.execute(&format!("INSERT INTO merges VALUES ('{eight}', '{undefined}', 5, 2)"));
    let server = recuse.start("serve --no-jobs");
    assert!(recuse.refuse("users disclose undefined").contains("no such user"), "a placeholder is nobody's id");
    let sources = || ["7", "8", "9"].map(|user| server.list(user)["source"].clone());
    assert_eq!(sources(), ["popular"; 3]);
    let other_ids = |user| server.get(&format!("/v1/users/{user}")).expect(200)["other_ids"].clone();
    assert_eq!([1, 8, 9].map(other_ids), [json!(["visitor"]), json!([]), json!(["6", "7"])]);

    server.set_profiling("9", true);
    assert_eq!(sources(), ["model", "popular", "model"]);
    recuse.run("verify");
    assert_eq!(server.disclose("visitor")["interactions"], server.disclose("1")["interactions"]);
}

fn a_database_of_a_later_release_is_refused_and_left_alone(recuse: Deployment) {
    recuse.serve().interact("ann", &["tea"]);
    recuse.execute(
        "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
         SELECT 9999, 'later', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1",
    );
    for line in ["serve", "worker", "train"] {
        assert!(recuse.refuse(line).contains("schema version 9999, which a newer release of recuse wrote"));
    }
    recuse.execute("DELETE FROM _sqlx_migrations WHERE version = 9999");
    assert_eq!(recuse.serve().disclose("ann")["interactions"][0]["item_id"], "tea");
}

fn a_backup_that_was_taken_while_serving_restores_the_same_answers(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["1", "2"]}));
    let erased = server.sample();
    match recuse.kind {
        Kind::Sqlite => recuse.execute(&format!("VACUUM INTO '{}'", recuse.path("backup").display())),
        Kind::Postgres => drop(recuse.postgres_tool("pg_dump --format=custom --file=backup")),
    }
    server.withdraw(&request);

    let lost = present(&recuse.json("export --user-vectors all.csv")["revision"]);
    assert_ne!(server.sample(), erased);

    let elsewhere = Deployment::on(recuse.kind);
    restore(&elsewhere, &recuse.path("backup"));
    let restored = elsewhere.serve();
    assert_eq!(restored.sample(), erased);
    (0..5).for_each(|item| drop(restored.put(&format!("/v1/items/new-{item}"), &json!({})).expect(200)));
    assert!(
        elsewhere
            .refuse(&format!("export --user-vectors changed.csv --since {lost}"))
            .contains("restored from a backup")
    );
    if let Kind::Postgres = recuse.kind {
        // Under a running replica, and with writes that bring the revision back to the number that it knows.
        restore(&recuse, &recuse.path("backup"));
        let writer = recuse.serve();
        for _ in 0..2 {
            writer.put("/v1/items/unlisted", &json!({})).expect(200);
        }
        assert_eq!(server.sample(), erased);
    }
}

fn a_damaged_model_or_eraser_is_never_served(recuse: Deployment) {
    let recuse = recuse.with_module();
    recuse.serve().unlearn(&json!({"attribute": "gender", "users": ["1"], "method": "leace"}));
    for (table, uncovered, ready) in [("erasers", "model", 200), ("models", "popular", 503)] {
        recuse.execute(&format!("UPDATE {table} SET checksum = 'wrong'"));
        let server = recuse.serve();
        assert_eq!([&server.list("1")["source"], &server.list("2")["source"]], ["popular", uncovered]);
        assert_eq!([server.embedding("1").status, server.get("/readyz").status], [503, ready]);
        assert!(server.get("/metrics").body.contains("recuse_weights_damaged 1"));
        assert!(recuse.refuse("export --user-vectors users.csv").contains("damaged"));
    }
}
