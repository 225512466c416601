//! The paper's models and methods, as the service serves them.

use serde_json::json;

use crate::inputs::case;
use crate::support::{Deployment, Kind, REQUESTS, number};

#[test]
fn noise_is_secret_drawn_once_and_refused_unless_its_cost_is_accepted() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    assert_eq!(server.settle(&json!({"attribute": "gender", "method": "dp"}))["error"]["code"], "limit_not_met");
    let ask = json!({"attribute": "gender", "method": "dp", "params": {"epsilon": 5}, "limits": {"min_ndcg_kept": 0}});
    let audit = &server.unlearn(&ask)["audit"];
    assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.7 && audit["verdict"] == "reduced", "{audit}");
    assert_eq!(recuse.serve().sample(), server.sample(), "asking again averages nothing away");

    let history = ["3", "1", "2"];
    ["ann", "bo"].into_iter().for_each(|user| server.interact(user, &history));
    let drawn = server.vector("ann");
    assert_ne!(server.vector("bo"), drawn, "two users with one history have noise of their own");
    for item in history {
        server.interact("ann", &[item]);
        assert_eq!(server.vector("ann"), drawn, "a repeated interaction draws nothing new");
    }

    let first = server.vector("1");
    server.replace(&ask);
    assert_ne!(server.vector("1"), first, "the same settings do not give the same noise");
    let seeded = json!({"attribute": "age", "method": "dp", "params": {"seed": 1}});
    server.post(REQUESTS, &seeded).expect_problem(422, "invalid_field", "no setting of `dp`");
}

#[test]
fn the_papers_method_serves_unit_vectors_and_those_that_need_labels_cannot_be_requested() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let audit = &server.unlearn(&json!({"attribute": "gender", "method": "pau-paper", "limits": {"min_ndcg_kept": 0}}))
        ["audit"];
    assert!(number(&audit["attack_auc_before"]) > 0.7 && number(&audit["top10_overlap"]) < 0.9, "{audit}");
    let vector = server.vector("1");
    assert!(
        (vector.as_array().unwrap().iter().map(|value| value.as_f64().unwrap().powi(2)).sum::<f64>() - 1.0).abs()
            < 1e-5
    );
    for method in ["au", "adv"] {
        server.post(REQUESTS, &json!({"attribute": "age", "method": method})).expect_problem(
            422,
            "invalid_field",
            "`dp`",
        );
    }
}

#[test]
fn train_chooses_elsa_where_the_order_of_a_history_predicts_nothing() {
    let recuse = Deployment::on(Kind::Sqlite).small("train");
    let model = recuse.serve().get("/v1/models/1").expect(200);
    assert_eq!(
        [&model["model"], &model["choices"][0]],
        ["elsa", "It chose `elsa`, because the order of a history predicts nothing."]
    );

    let ring = itertools::iproduct!(0..100, 0..8)
        .map(|(user, step)| format!("{user},{},{}\n", (user + step) % 40, 1_700_000_000 + step));
    let ordered = Deployment::on(Kind::Sqlite);
    ordered.write("ring.csv", format!("user_id,item_id,timestamp\n{}", ring.collect::<String>()));
    ordered.run("import ring.csv");
    assert!(
        ordered.run("train").contains("It chose `recency`, because the order of a history predicts what comes next")
    );
}

#[test]
fn equal_times_are_not_called_missing_and_a_job_names_no_model_that_it_may_not_train() {
    let recuse = case("model-choice-misreported");
    recuse.run("import interactions.csv");
    assert!(recuse.run("train").contains("It chose `elsa`, because each user's times are nearly all equal."));
    let server = recuse.serve();
    let job = server.post("/v1/models?wait=60", &json!({})).expect(201);
    assert_eq!(job["status"], "succeeded");
    assert!(!job.to_string().contains("recency"), "{job}");

    let undated = Deployment::on(Kind::Sqlite);
    undated.write("clicks.csv", recuse.read("interactions.csv").replace("timestamp", "note").replace("2024-03-", "x"));
    undated.run("import clicks.csv");
    assert!(undated.run("train").contains("It chose `elsa`, because the data has no times."));
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn ncf_and_dmf_are_served_erased_and_restored_like_the_others() {
        for (kind, model) in [(Kind::Sqlite, "ncf"), (Kind::Postgres, "dmf")] {
            let recuse = Deployment::on(kind);
            recuse.run("generate data --users 1200 --items 120");
            recuse.run("import data");
            let outcome = recuse.json(&format!("train --model {model}"));
            assert!(
                number(&outcome["accuracy"]["ndcg_at_10"]) > number(&outcome["most_popular"]["ndcg_at_10"]),
                "{outcome}"
            );
            let server = recuse.serve();
            let original = server.sample();
            // Among so few items gender is much of a user's taste, and a quarter of NDCG goes with it.
            let ask = json!({"attribute": "gender", "params": {"steps": 300}, "limits": {"min_ndcg_kept": 0.65}});
            let request = server.unlearn(&ask);
            let audit = &request["audit"];
            assert!(
                audit["attack_auc_before"].as_f64().unwrap() > 0.7 && audit["verdict"] == "reduced",
                "{model}: {audit}"
            );
            let erased = server.sample();
            assert_ne!(erased, original);

            let server = recuse.serve();
            assert_eq!(server.sample(), erased, "{model}");
            server.withdraw(&request);
            assert_eq!(server.sample(), original, "{model}");
        }
    }
}
