//! Several attributes, replaced modules and retrained models.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, REQUESTS, Server, assert_stops_linear_attacker, number, path_of};

on_both_stores!(slow: a_module_is_replaced_and_rolled_back, a_new_model_goes_live_only_with_its_own_modules);

fn vectors(server: &Server) -> Vec<Value> {
    (1..=20).map(|user| server.vector(&user.to_string())).collect()
}

#[test]
fn the_order_of_requests_and_the_store_make_no_difference() {
    let outcomes = [(Kind::Sqlite, ["gender", "age"]), (Kind::Postgres, ["age", "gender"])].map(|(kind, order)| {
        let recuse = Deployment::on(kind).unaudited();
        let server = recuse.serve();
        let ask = |attribute| server.unlearn(&json!({"attribute": attribute, "params": {"steps": 20}}));
        ask(order[0]);
        let alone = server.sample();
        let second = ask(order[1]);
        assert_eq!(server.erased("1"), ["age", "gender"]);
        let both = vectors(&server);
        server.withdraw(&second);
        assert_eq!(server.sample(), alone);
        assert_eq!(
            server.get("/v1/modules").expect(200)["items"].as_array().unwrap().len(),
            2,
            "nothing was retrained"
        );
        both
    });
    assert_eq!(outcomes[0], outcomes[1]);
}

fn a_module_is_replaced_and_rolled_back(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "gender", "method": "leace"}));
    let alone = server.sample();
    let conflicting = json!({"attribute": "gender", "method": "pau", "params": {"steps": 20}});
    server.post(REQUESTS, &conflicting).expect_problem(409, "module_conflict", "POST /v1/modules");
    let stricter = server.settle(&json!({"attribute": "gender", "limits": {"min_ndcg_kept": 1}}));
    assert_eq!(stricter["error"]["code"], "limit_not_met");

    assert_eq!(server.replace(&conflicting), 2);
    assert_eq!(server.get(&path_of(&request)).expect(200)["module_version"], 2);
    assert_eq!(server.list("1")["erased"][0]["module_version"], 2);
    let state = |version| server.get(&format!("/v1/modules/{version}")).expect(200)["in_force"].take();
    assert_eq!([state(1), state(2)], [false, true]);
    let replaced = server.sample();
    let rejected = server.post(
        "/v1/modules?wait=200",
        &json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 1}}),
    );
    assert_eq!(rejected.expect(201)["status"], "failed");
    assert_eq!(server.sample(), replaced);

    // Module 1 has never met this one, so the rollback must fit the eraser of their set.
    let age = server.unlearn(&json!({"attribute": "age", "method": "leace"}));
    server.activate("modules", 1).expect(200);
    assert_eq!(
        server.list("1")["erased"],
        json!([{"attribute": "age", "module_version": 3}, {"attribute": "gender", "module_version": 1}])
    );
    server.withdraw(&age);
    assert_eq!(server.sample(), alone);

    server.withdraw(&request);
    assert_eq!(server.unlearn(&conflicting)["module_version"], 4, "an idle module is no conflict");
}

fn a_new_model_goes_live_only_with_its_own_modules(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    server.unlearn(&json!({"attribute": "gender", "method": "leace"}));
    let first = vectors(&server);

    let outcome = recuse.json("train --model lightgcn --seed 1");
    assert!(number(&outcome["accuracy"]["ndcg_at_10"]) > number(&outcome["most_popular"]["ndcg_at_10"]), "{outcome}");
    let audit = &outcome["modules"][0]["audit"];
    assert_stops_linear_attacker(audit);
    let list = server.list("1");
    assert_eq!((&list["model_version"], &list["erased"][0]["module_version"]), (&json!(2), &json!(2)));
    server.activate("modules", 1).expect_problem(409, "wrong_model", "model 2 is active");

    server.activate("models", 1).expect(200);
    assert_eq!(vectors(&server), first);
    assert_eq!(server.list("1")["erased"][0]["module_version"], 1, "a rollback fits nothing");

    let served = server.sample();
    recuse.run("train --model mf --seed 2 --no-activate");
    assert_eq!(server.sample(), served);
    let blanks: String = (1..=1150).map(|user| format!("{user},\n")).collect();
    recuse.write("users.csv", format!("user_id,gender\n{blanks}"));
    assert!(recuse.run("import data/interactions.csv --users users.csv").contains("`gender` stays erased"));
    let said = recuse.refuse("train --model mf --seed 3");
    assert!(said.contains("the old one stays") && said.contains("50 labelled users"), "{said}");
    server.activate("models", 3).expect_problem(422, "too_few_labels", "gender");
    assert_eq!(server.sample(), served);
}
