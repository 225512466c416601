//! Interactions, labels and deletions that arrive while the service runs.

use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, assert_stops_linear_attacker, path_of, present};

on_both_stores!(
    an_interaction_shows_in_the_next_answer_and_a_newcomer_is_folded_in_through_their_modules,
    a_deleted_user_is_gone_from_every_store_and_answer_for_good,
    labels_can_be_set_and_deleted_and_the_counts_do_not_follow_them,
);

fn an_interaction_shows_in_the_next_answer_and_a_newcomer_is_folded_in_through_their_modules(recuse: Deployment) {
    let recuse = recuse.with_module();
    let (writer, reader) = (recuse.serve(), recuse.start("serve --no-jobs"));
    let before = reader.items("1", "k=11");
    writer.interact("1", &[&before[0], "brand-new"]);
    assert_eq!(reader.items("1", ""), before[1..]);
    writer.tally();
    assert!(reader.items("nobody", "k=1000").contains(&"brand-new".into()));

    let request = writer.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["covered"]}));
    assert_eq!(reader.list("covered")["source"], "popular");
    for user in ["covered", "twin"] {
        writer.interact(user, &["1", "13", "25", "4"]);
    }
    assert_eq!((&reader.list("twin")["source"], reader.erased("covered")), (&json!("model"), vec!["gender".into()]));
    assert_ne!(reader.vector("covered"), reader.vector("twin"));
    writer.withdraw(&request);
    assert_eq!(reader.vector("covered"), reader.vector("twin"));

    writer.tally();
    let fresh = recuse.serve();
    assert_eq!(
        ["1", "twin", "nobody"].map(|user| fresh.bytes(user)),
        ["1", "twin", "nobody"].map(|user| reader.bytes(user))
    );
}

fn a_deleted_user_is_gone_from_every_store_and_answer_for_good(recuse: Deployment) {
    const GONE: &str = "planted-person";
    recuse.run("generate data --users 200 --items 60");
    recuse.write("more.csv", format!("user_id,item_id\n{GONE},1\n{GONE},2\n{GONE},only-theirs\n"));
    recuse.write("labels.csv", format!("user_id,gender\n{GONE},planted-label\n"));
    let nightly =
        || ["import data", "import more.csv --users labels.csv", "train --model mf"].map(|line| recuse.json(line));
    nightly();
    let server = recuse.serve();
    let request = server.unlearn(
        &json!({"attribute": "gender", "method": "leace", "users": [GONE, "1"], "limits": {"min_ndcg_kept": 0}}),
    );
    let old = server.vector(GONE);
    assert!(recuse.dump().contains(GONE) && recuse.dump().contains("planted-label"));

    for _ in 0..2 {
        server.delete(&format!("/v1/users/{GONE}")).expect(200);
    }
    assert_eq!(nightly()[1]["skipped_deleted_users"], 1);
    server.activate("models", 1).expect(200);
    server.embedding(GONE).expect_problem(404, "no_vector", "no vector");
    assert_eq!(server.items(GONE, "k=100"), server.items("nobody", "k=100"));
    assert!(!server.items("nobody", "k=100").contains(&"only-theirs".into()));
    for path in [REQUESTS, "/v1/events", "/v1/report"] {
        assert!(!server.get(path).body.contains(GONE), "{path}");
    }
    assert_eq!(server.get(&path_of(&request)).expect(200)["users"], json!(["1"]));
    assert!(!recuse.dump().contains("planted-"));

    let late = json!({"interactions": [{"user_id": GONE, "item_id": "1", "timestamp": 1_700_000_000}]});
    assert_eq!(server.post("/v1/interactions", &late).expect(200)["accepted"], 0);
    assert!(!recuse.dump().contains("planted-"));

    // If the id comes back it is someone new, and their objection still stands.
    server.interact(GONE, &["7"]);
    assert!(server.vector(GONE) != old && server.erased(GONE) == ["gender"]);
    assert_eq!(server.items(GONE, "allow=1,2").len(), 2);
}

fn labels_can_be_set_and_deleted_and_the_counts_do_not_follow_them(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let server = recuse.serve();
    let set = |user: usize, labels| server.put(&format!("/v1/users/{user}/attributes"), &labels).expect(200);
    let attribute = |place: usize| present(&server.get("/v1/attributes").expect(200)["items"][place]);
    let (gender, ask) = (attribute(1), json!({"attribute": "tier", "method": "leace", "limits": {"min_ndcg_kept": 0}}));
    for user in 1..=100 {
        set(user, json!({"Tier": ([" Gold", "gold ", "BASIC", "basic"][user % 4]), "gender": "f"}));
    }
    set(1, json!({"tier": null}));
    assert_eq!(attribute(1), gender);
    set(2, json!({"age": 30.5}));
    server.post(REQUESTS, &ask).expect_problem(422, "too_few_labels", "label 1 more");
    set(1, json!({"tier": "gold"}));
    server.unlearn(&ask);
    assert_eq!(attribute(2)["classes"], json!([{"name": "basic", "users": 50}, {"name": "gold", "users": 50}]));
}

#[test]
fn a_model_is_retrained_as_a_job_while_the_old_one_serves_and_old_versions_can_be_deleted() {
    let recuse = Deployment::on(Kind::Postgres).trained();
    let server = recuse.serve();
    let job = server.post("/v1/models", &json!({"model": "enmf", "seed": 3})).expect(202);
    server.unlearn(&json!({"attribute": "gender", "method": "leace"}));
    let job = server.get(&format!("/v1/jobs/{}?wait=200", job["id"].as_str().unwrap())).expect(200);
    assert_eq!((&job["status"], &job["model_version"]), (&json!("succeeded"), &json!(2)), "{job}");
    let list = server.list("1");
    let module = server.get(&format!("/v1/modules/{}", list["erased"][0]["module_version"])).expect(200);
    assert_eq!([&list["model_version"], &module["model_version"]], [2, 2]);
    assert_stops_linear_attacker(&module["audit"]);

    let size = recuse.dump().len();
    server.delete("/v1/models/1").expect(200);
    assert!(recuse.dump().len() < size - 1200 * 32 * 4, "the weights are gone");
    server.activate("models", 1).expect_problem(404, "not_found", "no model version 1");
    assert_eq!(server.get("/v1/models").expect(200)["items"].as_array().unwrap().len(), 1);
    assert_eq!(recuse.serve().list("1"), list);
}
