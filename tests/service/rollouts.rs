//! A share of the people gets another model, or one more erased attribute. `promises` and `faults` run with a rollout too.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use recuse_core::dataset::UserId;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, REQUESTS, Server, eventually, item_ids, number, rollout_path};

on_both_stores!(each_person_has_one_arm_on_every_route_and_its_lists_are_those_of_the_adopted_model);

const ROLLOUTS: &str = "/v1/rollouts";

fn erase(server: &Server, attribute: &str, users: Option<&[&str]>) -> Value {
    let mut request = json!({"attribute": attribute, "method": "leace", "limits": {"min_ndcg_kept": 0}});
    users.inspect(|users| request["users"] = json!(users));
    server.unlearn(&request)
}

fn count_of(server: &Server, route: &str) -> usize {
    server.get(route).expect(200)["items"].as_array().unwrap().len()
}

/// Model 1 is `recency`, and is active. Model 2 stores its vectors.
fn with_two_models(recuse: Deployment) -> Deployment {
    let recuse = recuse.small("train --model recency");
    recuse.run("train --model mf --no-activate");
    recuse
}

fn each_person_has_one_arm_on_every_route_and_its_lists_are_those_of_the_adopted_model(recuse: Deployment) {
    let recuse = with_two_models(recuse);
    let (server, other) = (recuse.serve(), recuse.start("serve --no-jobs --user-cache 2"));
    erase(&server, "gender", None);
    (1..=20).for_each(|user| _ = server.merge(&format!("phone-{user}"), &user.to_string()).expect(200));
    server.tally();
    let before = other.sample();

    let first = server.roll_out(&json!({"share": 0.5, "model_version": 2}));
    let users = (1..=300).collect_vec();
    let arms = |server: &Server| {
        let lists = server.post("/v1/recommendations", &json!({"users": users})).expect(200)["results"].take();
        lists.as_array().unwrap().iter().map(|list| list["model_version"].as_i64().unwrap()).collect_vec()
    };
    let first_arms = arms(&server);
    assert!((105..195).contains(&first_arms.iter().filter(|&&version| version == 2).count()), "{first_arms:?}");
    assert_eq!(arms(&other), first_arms);
    for (user, version) in (1..=20).zip(&first_arms) {
        let id = format!("phone-{user}");
        let answers = [
            other.list(&id),
            other.embedding(&id).expect(200),
            other.post("/v1/pages", &json!({"user_id": id, "rows": [{"kind": "because"}]})).expect(200),
            other.post("/v1/recommendations", &json!({"user_id": id, "history": [1]})).expect(200)["results"][0].take(),
        ];
        for answer in answers {
            assert_eq!(
                (&answer["model_version"], &answer["erased"][0]["attribute"]),
                (&json!(version), &json!("gender")),
                "{answer}"
            );
        }
        for route in ["popular", "items/1/similar"] {
            assert_eq!(other.get(&format!("/v1/{route}?user_id={id}")).expect(200)["model_version"], *version);
        }
        let own_vector = json!({"user_id": id, "vector": vec![1; 64], "model_version": 1});
        assert_eq!(other.post("/v1/recommendations", &own_vector).expect(200)["results"][0]["model_version"], 1);
    }

    server.post(ROLLOUTS, &json!({"share": 0.1, "erase": "age"})).expect_problem(409, "rollout_under_way", "model 2");
    server.delete("/v1/models/2").expect_problem(409, "model_in_use", "rollout");
    for _ in 0..2 {
        assert_eq!(server.delete(&rollout_path(&first)).expect(200)["ending"], "stopped");
    }
    assert_eq!(other.sample(), before);

    let second = server.roll_out(&json!({"share": 0.5, "model_version": 2}));
    let second_arms = arms(&other);
    assert_ne!(second_arms, first_arms, "each rollout draws its people afresh");
    let during = other.sample();
    server.activate("models", 2).expect(200);
    assert_eq!(server.get(&rollout_path(&second)).expect(200)["ending"], "adopted");
    assert_eq!(count_of(&server, "/v1/modules"), 2, "the second rollout and the activation fit nothing");
    for (user, adopted) in other.sample().iter().enumerate() {
        assert_eq!(&during[user], if second_arms[user] == 2 { adopted } else { &before[user] });
    }
    recuse.run("verify");
}

#[test]
fn an_objection_waits_for_no_rollout_and_its_user_is_served_like_the_others_until_their_arm_has_an_eraser() {
    let recuse = with_two_models(Deployment::on(Kind::Sqlite));
    let server = recuse.start("serve --no-jobs");
    let (rollout, assignment) = recuse.open_rollout(&server, &json!({"share": 0.5, "model_version": 2}));
    let treated = (1..)
        .map(|user| user.to_string())
        .find(|user| assignment.treats(user.parse::<UserId>().unwrap().digest()))
        .unwrap();
    let served = || (server.list(&treated)["model_version"].as_i64().unwrap(), server.erased(&treated));
    assert_eq!(served(), (1, vec![]), "nobody is treated while it is preparing");

    let worker = recuse.start("worker");
    server.replace(&json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0}}));
    eventually(|| served() == (2, vec![]));
    drop(worker);

    erase(&server, "gender", Some(&[&treated]));
    assert_eq!(served(), (1, vec!["gender".into()]));
    let warnings = || server.get(&rollout_path(&rollout)).expect(200)["warnings"].to_string();
    assert!(warnings().contains("still being fitted"), "{}", warnings());

    let _worker = recuse.start("worker");
    eventually(|| served() == (2, vec!["gender".into()]));
    assert_eq!(warnings(), "[]");
    server.set_profiling(&treated, false);
    assert_eq!(server.list(&treated)["items"], server.list("nobody")["items"]);
}

#[test]
fn a_model_whose_eraser_misses_a_limit_serves_nobody() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    recuse.run("train --model mf --dimensions 2 --no-activate");
    let server = recuse.serve();
    server.unlearn(&json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0.6}}));
    let before = server.sample();

    // Only model 2's new module is held to this limit, since what is served stays.
    recuse.execute(r#"UPDATE requests SET limits = replace(limits, '0.6', '0.999')"#);
    let rollout = server.post("/v1/rollouts?wait=200", &json!({"share": 0.9, "model_version": 2})).expect(201);
    assert_eq!([&rollout["status"], &rollout["error"]["code"]], ["failed", "limit_not_met"]);
    assert_eq!(server.sample(), before);
    assert_eq!(server.get(&rollout_path(&rollout)).expect(200)["results"], json!([]));
}

#[test]
fn a_rollout_of_an_erasure_serves_the_preview_and_the_request_for_everyone_adopts_it_at_once() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    erase(&server, "age", Some(&["1", "2", "3"]));
    for (body, cause) in [
        (json!({"share": 1, "erase": "gender"}), "under 1"),
        (json!({"share": 0.1}), "either"),
        (json!({"share": 0.1, "model_version": 1}), "everyone gets model 1"),
    ] {
        server.post(ROLLOUTS, &body).expect_problem(422, "invalid_field", cause);
    }
    server.post(ROLLOUTS, &json!({"share": 0.1, "erase": "faith"})).expect_problem(422, "unknown_attribute", "faith");
    server.post(ROLLOUTS, &json!({"share": 0.1, "model_version": 9})).expect_problem(404, "not_found", "9");
    let before = (1..=40).map(|user| server.list(&user.to_string())).collect_vec();

    let rollout = server.roll_out(&json!({"share": 0.5, "erase": "gender"}));
    let mut treated = 0;
    for (user, before) in (1..).zip(&before) {
        let list = server.list(&format!("{user}"));
        let preview = server.get(&format!("/v1/users/{user}/recommendations?preview=gender")).expect(200);
        assert!(preview != *before && (list == preview || list == *before));
        let sent = json!({"model_version": 1, "rows": [{"user_id": user, "vector": vec![1; 32]}]});
        assert_eq!(server.post("/v1/erase", &sent).expect(200)["results"][0]["erased"], list["erased"]);
        treated += usize::from(list == preview);
    }
    assert!((5..35).contains(&treated), "{treated}");
    assert_eq!(
        recuse.json("export --user-vectors users.csv")["modules"].as_array().unwrap().len(),
        1,
        "an export goes by the requests"
    );

    let request = server
        .post(REQUESTS, &json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0}}))
        .expect(202);
    assert_eq!(request["status"], "active");
    assert_eq!(server.get(&rollout_path(&rollout)).expect(200)["ending"], "adopted");
    server.withdraw(&request);
    assert_eq!((1..=40).map(|user| server.list(&user.to_string())).collect_vec(), before);
    recuse.run("verify");
}

#[test]
fn visitors_who_click_on_what_they_are_served_show_the_lift_of_each_kind_of_event() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    recuse.set_clock_ahead(0);
    let server = recuse.start("serve --no-jobs");
    let (rollout, _) = recuse.open_rollout(&server, &json!({"share": 0.3, "erase": "gender"}));
    let worker = recuse.start("worker");
    let read = || server.get(&format!("{}?wait=200", rollout_path(&rollout))).expect(200);
    assert!(read()["summary"].as_str().unwrap().starts_with("Too few people"));
    drop(worker);

    // An erased list gets as many views, and half again as many purchases. Dislikes, and users who are not profiled, do not count.
    server.set_profiling("1", false);
    let mut random = ChaCha8Rng::seed_from_u64(3);
    let lists =
        server.post("/v1/recommendations", &json!({"users": (1..=1200).collect_vec()})).expect(200)["results"].take();
    let mut events = Vec::new();
    for list in lists.as_array().unwrap() {
        let is_erased = list["erased"] != json!([]);
        for (event, chance, liked) in
            [("view", 0.5, true), ("purchase", if is_erased { 0.3 } else { 0.2 }, true), ("view", 0.3, false)]
        {
            let clicked = item_ids(list).into_iter().filter(|_| (liked || is_erased) && random.random_bool(chance));
            events.extend(
                clicked
                    .map(|item| json!({"user_id": list["user_id"], "item_id": item, "event": event, "liked": liked})),
            );
        }
    }
    server.post("/v1/interactions", &json!({"interactions": events})).expect(200);

    let found = read();
    assert_eq!(number(&found["people"]["control"]) + number(&found["people"]["treated"]), 1199.0);
    let expected = [(Value::Null, 7.0, 8.0), ("view".into(), 5.0, 5.0), ("purchase".into(), 2.0, 3.0)];
    for (result, (event, control, treated)) in found["results"].as_array().unwrap().iter().zip_eq(expected) {
        let [low, high] = ["low", "high"].map(|end| number(&result["lift"][end]));
        assert!(result["event"] == event && (low..high).contains(&(treated / control - 1.0)), "{result}");
        assert!((number(&result["control"]) - control).abs() < 0.3 && (low > 0.0) == (treated > control), "{result}");
    }
    assert!(found["summary"].as_str().unwrap().starts_with("With gender erased, people have 1"), "{found}");
    assert_eq!(found["over_time"][29]["lift"], found["results"][0]["lift"]);

    // Nothing that comes after the end counts, and once the findings are stored, nothing changes them.
    server.delete(&rollout_path(&rollout)).expect(200);
    server.interact("2", &["1", "2", "3"]);
    assert_eq!(read()["results"], found["results"]);
    recuse.set_clock_ahead(1);
    let _worker = recuse.start("worker");
    eventually(|| !recuse.texts("SELECT id FROM rollouts WHERE findings IS NOT NULL").is_empty());
    server.delete("/v1/users/3").expect(200);
    assert_eq!(read()["results"], found["results"]);
}

#[test]
fn a_receipt_counts_the_second_model_and_the_retraining_waits_for_four_weeks() {
    let recuse = with_two_models(Deployment::on(Kind::Postgres));
    recuse.set_clock_ahead(0);
    let server = recuse.serve();
    let rollout = server.roll_out(&json!({"share": 0.5, "model_version": 2}));

    let receipt = server.delete("/v1/users/1").expect(200);
    assert!(receipt["next_steps"][1].as_str().unwrap().contains("Model 2 is in a rollout"), "{receipt}");
    let left = server.delete(&format!("/v1/deletions/{}/models", receipt["receipt"].as_str().unwrap())).expect(200);
    assert_eq!((&left["status"], count_of(&server, "/v1/models")), (&json!("pending"), 2));

    recuse.set_clock_ahead(27);
    let retraining = server.get("/v1/settings").expect(200)["retraining"].take();
    assert!(retraining["detail"].as_str().unwrap().contains("waits for the rollout"), "{retraining}");
    assert_eq!(count_of(&server, "/v1/jobs"), 1);

    recuse.set_clock_ahead(29);
    eventually(|| server.list("2")["model_version"] == 3);
    assert_eq!(server.get(&rollout_path(&rollout)).expect(200)["ending"], "overtaken");
}
