//! Vectors that the caller's own model makes: `/v1/erase`, lists for a vector, samples, and the exported eraser.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Answer, Deployment, Kind, REQUESTS, Server, number, present};

on_both_stores!(a_sent_vector_has_the_coverage_of_a_list);

fn erase(server: &Server, rows: Value) -> Answer {
    server.post("/v1/erase", &json!({"model_version": 1, "rows": rows}))
}

fn a_sent_vector_has_the_coverage_of_a_list(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.start("serve --no-jobs");
    let own = server.vector("1");
    let precise = json!(vec![0.123456789012345; 32]);
    let rows = json!([{"user_id": 1, "vector": own}, {"user_id": "2", "vector": precise}, {"vector": own}]);
    let results = || erase(&server, rows.clone()).expect(200)["results"].take();
    let list = || {
        let body = json!({"vector": own, "model_version": 1, "user_id": "1"});
        server.post("/v1/recommendations", &body).expect(200)["results"][0].take()
    };
    let uncovered = results();
    assert_eq!(uncovered[1], json!({"user_id": "2", "vector": precise, "erased": []}));
    assert_eq!(list(), server.list("1"));

    let request = server.unlearn(&json!({"attribute": "gender", "users": ["1"]}));
    let erased = server.vector("1");
    assert_ne!(erased, own);
    assert_eq!([&results()[0]["vector"], &results()[2]["vector"]], [&erased, &own]);
    assert_eq!(results()[0]["erased"], json!([{"attribute": "gender", "module_version": 1}]));
    assert_eq!(list(), server.list("1"));

    let everyone = server.unlearn(&json!({"attribute": "gender"}));
    assert_eq!(results()[2]["vector"], erased);
    let held =
        server.post(REQUESTS, &json!({"attribute": "age", "users": ["1"], "until_active": "popular"})).expect(202);
    assert_eq!(results()[0], json!({"user_id": "1", "vector": null, "erased": []}));
    assert_eq!(list()["source"], "popular");

    [request, everyone, held].iter().for_each(|request| server.withdraw(request));
    assert_eq!(results(), uncovered);
}

fn in_base64(values: impl IntoIterator<Item = f32>) -> String {
    STANDARD.encode(values.into_iter().flat_map(f32::to_le_bytes).collect_vec())
}

#[test]
fn a_vector_in_base64_is_erased_alike_and_comes_back_in_base64() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.start("serve --no-jobs");
    let served = || in_base64(server.vector("1").as_array().unwrap().iter().map(|value| number(value) as f32));
    let own = served();
    server.unlearn(&json!({"attribute": "gender", "users": ["1"]}));

    let results =
        erase(&server, json!([{"user_id": "1", "vector": own}, {"vector": own}])).expect(200)["results"].take();
    assert_ne!(served(), own);
    assert_eq!(results[0]["vector"], served());
    assert_eq!(results[1]["vector"], own);

    let body = json!({"vector": own, "model_version": 1, "user_id": "1"});
    assert_eq!(server.post("/v1/recommendations", &body).expect(200)["results"][0], server.list("1"));
}

#[test]
fn a_vector_that_does_not_fit_is_refused_by_name() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let good = json!({"vector": vec![1; 32]});
    for (rows, cause) in [
        (json!([]), "rows: expected 1 to 10000"),
        (json!([good, {"vector": [1, 2]}]), "rows[1].vector: the active model has 32 dimensions, not 2"),
        (json!([{"vector": [1e39]}]), "rows[0].vector: the value at 0 is not finite"),
        (json!([{"vector": [null]}]), "rows[0].vector[0]"),
        (json!([{"vector": "0.5, 1"}]), "rows[0].vector: the text is not base64"),
        (json!([{"vector": "AAAA"}]), "rows[0].vector: 3 bytes are not a whole number of float32 values"),
        (json!([{"vector": in_base64([1.0, f32::NAN])}]), "rows[0].vector: the value at 1 is not finite"),
        (json!([{"vector": in_base64([1.0, 2.0])}]), "rows[0].vector: the active model has 32 dimensions, not 2"),
    ] {
        erase(&server, rows).expect_problem(422, "invalid_field", cause);
    }
    let not_a_number = r#"{"model_version": 1, "rows": [{"vector": [NaN]}]}"#;
    let refused = server.send("POST", "/v1/erase", &[("content-type", "application/json")], not_a_number);
    refused.expect_problem(400, "invalid_json", "not finite");

    let stale = [("/v1/erase", json!({"rows": [good]})), ("/v1/recommendations", good)];
    for (path, mut body) in stale {
        server.post(path, &body).expect_problem(422, "invalid_field", "model_version");
        body["model_version"] = 2.into();
        server.post(path, &body).expect_problem(409, "wrong_model", "model 1 is active");
    }

    let keyed = recuse.start("serve --admin-key admin --read-key read");
    let headers = [("authorization", "Bearer read"), ("content-type", "application/json")];
    let refused = keyed.send("POST", "/v1/recommendations", &headers, r#"{"vector": [1], "model_version": 1}"#);
    refused.expect_problem(403, "forbidden", "probe the modules");
}

#[test]
fn the_drift_metric_rises_when_other_vectors_are_sent() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    let vectors = (1..=300).map(|user| server.vector(&user.to_string())).collect_vec();
    let drift = || {
        let metrics = server.get("/metrics").body;
        let line = metrics.lines().find_map(|line| line.strip_prefix(r#"recuse_vector_drift{attribute="gender"} "#));
        line.map(|figure| figure.parse::<f64>().unwrap())
    };
    let send = |factor: f64| {
        let scaled =
            |vector: &Value| vector.as_array().unwrap().iter().map(|value| number(value) * factor).collect_vec();
        erase(&server, vectors.iter().map(|vector| json!({"vector": scaled(vector)})).collect()).expect(200);
        drift().unwrap()
    };
    assert_eq!(drift(), None);
    assert!(send(1.0) < 0.15);
    assert!(send(3.0) > 1.0);
}

#[test]
fn an_exported_eraser_says_who_is_covered_by_what_and_keeps_the_secret_of_dp() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.serve();
    let exports = || server.get("/v1/events?kind=eraser_exported").expect(200)["items"].as_array().unwrap().len();
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["1"]}));
    server.delete("/v1/users/1").expect(200);

    let manifest = recuse.json("export --eraser out");
    let digest = &hex::encode(Sha256::digest("1"))[..32];
    assert_eq!([&manifest["everyone"], &manifest["users"]], [&json!("unchanged"), &json!({"gender.onnx": [digest]})]);
    let graph = std::fs::read(recuse.path("out/gender.onnx")).unwrap();
    assert_eq!(manifest["files"]["gender.onnx"], hex::encode(Sha256::digest(graph)));

    server.withdraw(&request);
    recuse.write("out/mine.txt", "kept");
    assert_eq!(recuse.json("export --eraser out")["graphs"], json!({}));
    assert!(!recuse.path("out/gender.onnx").exists() && recuse.path("out/mine.txt").exists());
    assert_eq!(exports(), 2);

    let own = server.vector("2");
    server.unlearn(&json!({"attribute": "gender", "method": "dp", "limits": {"min_ndcg_kept": 0}}));
    assert!(recuse.refuse("export --eraser out").contains("its secret would leave"));
    assert_eq!(exports(), 2);
    let sent = erase(&server, json!([{"user_id": "2", "vector": own}])).expect(200);
    assert_eq!(sent["results"][0]["vector"], server.vector("2"), "a second noise could be averaged with the first");
}

#[test]
fn an_audit_of_files_needs_no_database_and_says_what_it_could_not_measure() {
    let trained = Deployment::on(Kind::Sqlite).trained();
    trained.run("export --user-vectors users.csv --item-vectors items.csv");
    let recuse = Deployment::on(Kind::Sqlite);
    for name in ["users.csv", "items.csv", "data/users.csv", "data/interactions.csv"] {
        recuse.write(&name.replace('/', "-"), trained.read(name));
    }
    let line = "audit --user-vectors users.csv --users data-users.csv --attribute gender";

    let said = recuse.run(&format!("{line} --strength 0.1,3 --out out"));
    assert!(
        said.contains("pau at strength 3") && said.contains("Not measured, since there are no item vectors"),
        "{said}"
    );
    let [weak, strong] = serde_json::from_str::<[Value; 2]>(&recuse.read("out/audit.json")).unwrap();
    assert!(number(&weak["attack_auc_before"]) > 0.75 && weak["list_auc_after"].is_null(), "{weak}");
    let leak = |audit: &Value| number(&audit["attack_auc_after"]);
    assert!(leak(&strong) < 0.68 && leak(&strong) < leak(&weak), "{weak} {strong}");
    assert!(recuse.read("out/audit.html").contains("<svg") && recuse.path("out/strength-3/gender.onnx").exists());

    let with_lists = format!("{line} --method leace --item-vectors items.csv --interactions data-interactions.csv");
    let audit = recuse.json(&with_lists);
    assert!(number(&audit["list_auc_before"]) > 0.65 && number(&audit["ndcg_kept"]["value"]) > 0.5, "{audit}");

    let vectors = recuse.read("users.csv");
    recuse.write("users.csv", vectors.lines().take(1).chain(vectors.lines().skip(1).sorted().rev()).join("\n"));
    assert_eq!(recuse.json(&with_lists), audit, "the order of the rows does not matter");
    assert!(!recuse.path("recuse.db").exists());

    assert!(recuse.refuse(&line.replace("gender", "faith")).contains("its attributes are age, gender"));
    recuse.write("data-users.csv", "user_id,gender\nu1,f\n");
    assert!(recuse.refuse(line).contains("0 of the 1 labels have the id of one of the 1200 vectors"));
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn a_module_is_fitted_and_audited_on_the_samples_too() {
        let recuse = Deployment::on(Kind::Sqlite).trained();
        recuse.run("export --user-vectors users.csv --item-vectors items.csv");
        // The samples give gender away by a shift of their first value, which the present vectors do not have.
        let vectors = recuse.read("users.csv");
        let labels = recuse.read("data/users.csv");
        let shifted = vectors.lines().zip(labels.lines()).map(|(vector, label)| {
            let mut cells = vector.split(',').map(String::from).collect_vec();
            if let Ok(first) = cells[1].parse::<f32>() {
                cells[1] = (first + if label.contains(",f,") { 3.0 } else { -3.0 }).to_string();
            }
            cells.join(",")
        });
        recuse.write("samples.csv", shifted.collect_vec().join("\n"));

        let import = "import-model --user-vectors users.csv --item-vectors items.csv --samples samples.csv";
        assert_eq!(recuse.json(&format!("{import} --samples users.csv"))["ids"]["samples"], 2400);
        let ask = json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0}});
        let audit = present(&recuse.serve().unlearn(&ask)["audit"]);
        assert!(number(&audit["repeated_auc_before"]) > 0.99 && number(&audit["attack_auc_before"]) < 0.9, "{audit}");

        for (samples, cause) in
            [("id,d0\n1,2\n".into(), "samples have 1 values"), (vectors.replace('\n', "\nx"), "no sample")]
        {
            recuse.write("samples.csv", samples.trim_end_matches('x'));
            assert!(recuse.refuse(import).contains(cause), "{cause}");
        }
    }
}
