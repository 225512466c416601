//! The event log and the report.

use serde_json::{Value, json};

use crate::support::{Deployment, number, path_of, present};

on_both_stores!(slow: the_report_says_who_asked_for_what_and_when_it_was_in_force);

fn column(rows: &Value, name: &str) -> Value {
    rows.as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

fn the_report_says_who_asked_for_what_and_when_it_was_in_force(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    let reason = "<script>alert('x')</script>";
    let gender = server.unlearn(
        &json!({"attribute": "gender", "method": "leace", "users": ["1", "2", "someone-else"], "reason": reason}),
    );
    server.delete(&format!("{}/users/2", path_of(&gender))).expect(200);
    server.replace(&json!({"attribute": "gender", "params": {"steps": 200}, "limits": {"min_ndcg_kept": 0}}));
    server.unlearn(&json!({"attribute": "age", "method": "leace"}));

    let events = &server.get("/v1/events").expect(200)["items"];
    let kinds = "data_imported model_stored model_activated request_received module_activated request_activated \
                 user_removed_from_request module_activated request_received eraser_stored audit_stored module_activated request_activated";
    assert_eq!(column(events, "kind"), json!(kinds.split_whitespace().collect::<Vec<_>>()));
    assert_eq!(column(events, "revision"), json!([1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 9, 9, 9]));
    assert_eq!([&events[0]["actor"], &events[3]["actor"]], ["command_line", "no_key"]);
    assert_eq!(server.embedding("1").headers["recuse-revision"], "9");

    let report = server.get("/v1/report").expect(200);
    let periods = &report["requests"][0]["periods"];
    assert_eq!(column(periods, "module_version"), json!([1, 2]));
    assert_eq!(column(periods, "from"), json!([present(&gender["activated_at"]), present(&events[7]["at"])]));
    assert_eq!(column(periods, "until"), json!([events[7]["at"], null]));
    let combinations = &report["combinations"];
    assert_eq!(
        (column(combinations, "everyone"), column(combinations, "listed_users")),
        (json!([true, false]), json!([0, 2]))
    );
    for attribute in ["age", "gender"] {
        let joint = &combinations[1]["audits"][attribute];
        assert!(number(&joint["attack_auc_before"]) > 0.63 && joint["verdict"] == "reduced", "{joint}");
        assert!(number(&joint["top10_overlap"]) < number(&combinations[0]["audits"]["age"]["top10_overlap"]));
    }
    assert_eq!(&recuse.json("report")["combinations"], combinations);

    let own = server.get("/v1/report?user=2");
    let report = own.expect(200);
    assert_eq!(column(&report["requests"][0]["periods"], "until"), json!([present(&events[6]["at"])]));
    assert_eq!(column(&report["combinations"], "modules"), json!([[{"attribute": "age", "module_version": 3}]]));
    assert!(!own.body.contains("someone-else") && !own.body.contains("alert"), "a shared reason may name another user");
    assert_eq!(report["requests"][0]["status"], "withdrawn");
    let kinds_for = |filter: &str| column(&server.get(&format!("/v1/events?{filter}")).expect(200)["items"], "kind");
    assert_eq!(kinds_for("user=1&attribute=gender"), json!(["request_received", "request_activated"]));
    assert_eq!(kinds_for("user=2&attribute=gender")[2], "user_removed_from_request");
    assert_eq!(kinds_for(&format!("until={}", events[1]["at"].as_str().unwrap())), json!(["data_imported"]));
    assert_eq!(column(&recuse.json("report --user 9")["requests"], "attribute"), json!(["age"]));

    for page in [recuse.run("report"), server.send("GET", "/v1/report", &[("accept", "text/html")], "").body] {
        assert!(page.contains("&lt;script&gt;") && page.contains("age (module 3) and gender (module 2)"));
        assert!(!["<script", "src=", "href=", "url("].iter().any(|outside| page.contains(outside)));
    }
}
