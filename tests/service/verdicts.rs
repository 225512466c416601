//! What a verdict is worth: on noise, on a planted signal, and for a module that does not work.

use std::ops::Range;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, number};

const DIM: usize = 16;
/// Two normal classes whose means lie this far apart allow an AUC of 0.65.
const PLANTED_SHIFT: f64 = 0.545;

/// Writes `vectors.csv` and `labels.csv`. `value` is given an axis, a class of 0 or 1, and a standard normal.
fn draw(recuse: &Deployment, users: usize, seed: u64, value: impl Fn(usize, f64, f64) -> f64) {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut vectors = vec![format!("id,{}", (0..DIM).map(|axis| format!("x{axis}")).join(","))];
    let mut labels = vec!["user_id,class".to_owned()];
    for user in 0..users {
        let class = u8::from(random.random_bool(0.4));
        let mut normal = || (0..12).map(|_| random.random::<f64>()).sum::<f64>() - 6.0;
        vectors.push(format!("{user},{}", (0..DIM).map(|axis| value(axis, class.into(), normal())).join(",")));
        labels.push(format!("{user},{}", ["a", "b"][usize::from(class)]));
    }
    recuse.write("vectors.csv", vectors.join("\n"));
    recuse.write("labels.csv", labels.join("\n"));
}

/// How many of the audits of these draws `accept` takes.
fn count(users: usize, seeds: Range<u64>, shift: f64, accept: fn(&Value) -> bool) -> usize {
    let recuse = Deployment::on(Kind::Sqlite);
    let audit = |seed| {
        draw(&recuse, users, seed, |axis, class, normal| normal + if axis == 0 { shift * class } else { 0.0 });
        recuse.json("audit --user-vectors vectors.csv --users labels.csv --attribute class --method leace")
    };
    seeds.map(audit).filter(accept).count()
}

fn is_inconclusive(audit: &Value) -> bool {
    audit["verdict"] == "inconclusive"
}

fn is_found(audit: &Value) -> bool {
    number(&audit["attack_auc_before"]) > number(&audit["attack_auc_by_chance"])
}

#[test]
fn noise_earns_no_verdict_and_a_weak_signal_is_found() {
    assert_eq!([count(600, 0..6, 0.0, is_inconclusive), count(4000, 0..1, PLANTED_SHIFT, is_found)], [6, 1]);
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn of_a_hundred_audits_95_are_right() {
        let on_noise = [600, 4000].map(|users| count(users, 100..200, 0.0, is_inconclusive));
        let found = count(4000, 100..200, PLANTED_SHIFT, is_found);
        println!("inconclusive on noise: {on_noise:?}; found: {found}");
        assert!(on_noise.iter().all(|&right| right >= 95) && found >= 95);
    }
}

#[test]
fn a_module_that_does_not_work_goes_live_only_for_someone_who_chose_it() {
    let recuse = Deployment::on(Kind::Sqlite);
    // The classes differ in their spread, which one step of a fit cannot mend.
    draw(&recuse, 1000, 0, |_, class, normal| normal * (1.0 + 2.0 * class));
    recuse.write(
        "events.csv",
        format!("user_id,item_id\n{}", (0..1000).map(|user| format!("{user},{}", user % 30)).join("\n")),
    );
    recuse.write("items.csv", recuse.read("vectors.csv").lines().take(31).join("\n"));
    recuse.run("import events.csv --users labels.csv");
    recuse.run("import-model --user-vectors vectors.csv --item-vectors items.csv");
    let server = recuse.serve();

    let refuse = |request: Value| {
        let record = server.settle(&request);
        assert_eq!(
            (&record["status"], &record["audit"]["verdict"]),
            (&json!("failed"), &json!("not_reduced")),
            "{record}"
        );
        assert!(record["error"]["detail"].as_str().unwrap().contains("the erasure does not work"), "{record}");
    };
    refuse(json!({"attribute": "class", "params": {"steps": 1}}));
    refuse(json!({"attribute": "class", "params": {"steps": 1}, "limits": {"min_ndcg_kept": 0}}));
    assert!(server.erased("1").is_empty());

    let chosen = server.unlearn(&json!({"attribute": "class", "method": "pau", "params": {"steps": 1}}));
    assert!(chosen["warnings"].to_string().contains("no fall that matters"), "{chosen}");
    refuse(json!({"attribute": "class", "users": ["1"]}));

    // A sync accepts any loss of accuracy, and is held to the same rule.
    let objections = json!({"objections": [{"user_id": "2", "attribute": "class"}]});
    let synced = server.put("/v1/objections/desk", &objections).expect(200);
    assert!(synced.to_string().contains("the erasure does not work"), "{synced}");
    // Those whose own request has failed keep the popular list.
    server.withdraw(&chosen);
    assert_eq!(["1", "2", "3"].map(|user| server.list(user)["source"].clone()), ["popular", "popular", "model"]);
}
