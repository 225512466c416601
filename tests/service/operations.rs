//! Starting, stopping and watching the service.

use serde_json::json;

use crate::lifecycle::endless;
use crate::support::{Deployment, Kind, REQUESTS, path_of};

on_both_stores!(
    metrics_and_logs_describe_the_service_and_no_user,
    sigterm_hands_the_job_back_and_exits_cleanly,
    a_replica_that_cannot_learn_the_revision_serves_no_vector,
    a_constraint_violation_is_no_outage,
);

fn metrics_and_logs_describe_the_service_and_no_user(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.spawn("serve --log info,recuse=debug");
    let request = server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["planted-id"]}));
    let id = server.get("/v1/users/planted-id/recommendations").headers["x-request-id"].to_str().unwrap().to_owned();
    server.get("/planted-id");
    // A job is counted just after it ends; the next one cannot end before that.
    server.activate("modules", 1).expect(200);

    let metrics = server.get("/metrics").body;
    let auc = &request["audit"]["attack_auc_after"];
    for line in [
        r#"recuse_http_requests_total{method="GET",route="/v1/users/{id}/recommendations",status="200"} 1"#,
        r#"recuse_http_request_duration_seconds_count{method="GET",route="unmatched"} 1"#,
        r#"recuse_unlearning_requests{status="active"} 1"#,
        r#"recuse_unlearning_requests{status="failed"} 0"#,
        r#"recuse_job_duration_seconds_count{kind="unlearn",outcome="succeeded"} 1"#,
        r#"recuse_module_in_force{attribute="gender",method="leace"} 1"#,
        &format!(r#"recuse_module_attack_auc{{attribute="gender",sees="vectors",stage="after"}} {auc}"#),
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} is not in\n{metrics}");
    }
    assert!(server.log().contains(&id));
    assert!(!metrics.contains("planted-id") && !server.log().contains("planted-id"));

    server.withdraw(&request);
    assert!(!server.get("/metrics").body.contains("recuse_module_in_force"));
}

fn sigterm_hands_the_job_back_and_exits_cleanly(recuse: Deployment) {
    let recuse = recuse.trained();
    let mut server = recuse.spawn("serve");
    let request = server.post(REQUESTS, &endless()).expect(202);
    server.await_status(&request, "training");
    assert!(server.terminate().success());
    assert_eq!(recuse.start("serve --no-jobs").get(&path_of(&request)).expect(200)["status"], "queued");
}

fn a_replica_that_cannot_learn_the_revision_serves_no_vector(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    let original = server.sample();
    recuse.execute("ALTER TABLE state RENAME TO gone");
    assert_eq!(server.list("1")["source"], "popular");
    assert_eq!(
        [server.embedding("1").status, server.get("/readyz").status, server.get("/healthz").status],
        [503, 503, 200]
    );
    assert!(server.get("/metrics").body.contains("recuse_database_up 0"));
    recuse.execute("ALTER TABLE gone RENAME TO state");
    assert_eq!(server.sample(), original);
}

#[test]
fn the_committed_specification_is_the_one_served() {
    let served = Deployment::on(Kind::Sqlite).serve().get("/openapi.yaml").body;
    assert!(served == include_str!("../../openapi.yaml"));
}

#[test]
fn serve_imports_and_trains_only_the_first_time() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.run("generate data --users 200 --items 60");
    let first = recuse.start("serve --data data").list("1");
    assert_eq!((&first["source"], &first["model_version"]), (&json!("model"), &json!(1)));
    assert_eq!(recuse.start("serve --data data").list("1"), first);
}

fn a_constraint_violation_is_no_outage(recuse: Deployment) {
    let server = recuse.serve();
    recuse.execute("CREATE UNIQUE INDEX one_title ON items (title)");
    server.put("/v1/items/a", &json!({"title": "Twice"})).expect(200);
    let refused = server.put("/v1/items/b", &json!({"title": "Twice"}));
    refused.expect_problem(500, "internal", "the database refused");
    assert!(!refused.headers.contains_key("retry-after") && !refused.body.contains("Twice"));
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn the_demo_says_that_its_data_is_generated_and_has_an_age_to_erase() {
        let recuse = Deployment::on(Kind::Sqlite);
        let server = recuse.spawn("demo");
        assert!(server.log().contains("generated data"));
        assert!(server.list("1")["items"][0]["title"].as_str().unwrap().starts_with("Generated"));
        let audit = &server.unlearn(&json!({"attribute": "age"}))["audit"];
        assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.65 && audit["verdict"] == "reduced", "{audit}");
        assert!(!recuse.path("recuse.db").exists(), "the user's own database is left alone");
    }
}
