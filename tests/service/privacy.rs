//! Training on randomised feedback, comparing models, the re-ranker, and the study.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, assert_stops_linear_attacker, number, present};

#[test]
fn a_noisy_model_says_what_it_guarantees_cannot_be_made_again_and_takes_modules() {
    let recuse = Deployment::on(Kind::Sqlite).large();
    let server = recuse.serve();
    let model = recuse.json("train --dp-epsilon 0.5 --no-activate");
    assert_eq!((&model["privacy"]["mechanism"], &model["privacy"]["epsilon"]), (&json!("substitution"), &json!(0.5)));
    assert!(model["privacy"]["guarantee"].as_str().unwrap().starts_with("Not 0.5-differentially private"));

    let compared = |pair: &str| server.get(&format!("/v1/models/{pair}")).expect(200);
    let (same, noisy) = (compared("1/comparison/1"), compared("1/comparison/2"));
    assert_eq!([&same["impacted_share"], &same["recall_at_10"]["change"]], [0.0; 2]);
    assert!(number(&noisy["impacted_share"]) > 0.95 && number(&noisy["jaccard_distance"]) > 0.4, "{noisy}");
    assert!(number(&noisy["recall_at_10"]["change"]) < 0.0 && noisy["after"]["active"] == false, "{noisy}");

    server.unlearn(&json!({"attribute": "gender", "method": "leace", "limits": {"min_ndcg_kept": 0}}));
    let job = server
        .post("/v1/models?wait=200", &json!({"dp_epsilon": 5, "dp_mechanism": "randomised-response"}))
        .expect(201);
    assert_eq!(job["status"], "succeeded", "{job}");
    let audit = &server.get("/v1/modules/2").expect(200)["audit"];
    assert_stops_linear_attacker(audit);
    assert!(number(&audit["impact"]["impacted_share"]) > 0.5 && audit["impact"]["disparate_impact"]["after"].is_f64());
    server.interact("newcomer", &["1", "13"]);
    assert_eq!(server.list("newcomer")["source"], "popular", "a vector from the true history would have no privacy");

    let small = Deployment::on(Kind::Sqlite);
    small.run("generate data --users 50 --items 40");
    small.run("import data");
    let twice = |line| [0; 2].map(|_| present(&small.json(line)["checksum"]));
    assert!(
        twice("train --model enmf").iter().all_equal()
            && !twice("train --model enmf --dp-epsilon 1").iter().all_equal()
    );
}

#[test]
fn calibration_follows_a_users_history_unless_they_are_covered() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let server = recuse.serve();
    // Two users with one vector, one of whom has only popular items and the other only rare ones.
    let by_popularity = server.items("nobody", "k=240");
    server.interact("mainstream", &by_popularity[..10]);
    server.interact("niche", &by_popularity[230..]);
    recuse.run("export --user-vectors users.csv --item-vectors items.csv");
    let users = recuse.read("users.csv");
    let (lines, vector) =
        (users.lines().take(1201).join("\n"), users.lines().nth(1).unwrap().split_once(',').unwrap().1);
    recuse.write("users.csv", format!("{lines}\nmainstream,{vector}\nniche,{vector}\n"));
    recuse.run("import-model --user-vectors users.csv --item-vectors items.csv");

    let lists =
        |query: &str| ["mainstream", "niche"].map(|user| server.items(user, &format!("include_seen=true&{query}")));
    let rarity =
        |list: &[String]| list.iter().map(|id| by_popularity.iter().position(|one| one == id).unwrap()).sum::<usize>();
    let ([plain, _], [mainstream, niche]) = (lists(""), lists("calibrate=0.5"));
    assert_eq!(lists("calibrate=0"), [plain.clone(), plain.clone()]);
    assert!(
        rarity(&niche) > 2 * rarity(&plain) && rarity(&mainstream) < rarity(&niche),
        "{plain:?} {mainstream:?} {niche:?}"
    );
    assert_eq!(lists("calibrate=0.5&k=4&offset=6")[1], niche[6..]);

    server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": ["mainstream", "niche"]}));
    let [mainstream, niche] = lists("calibrate=0.9");
    assert!(mainstream == niche && niche != lists("")[1]);
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn the_study_has_a_control_a_re_ranker_and_erasure_beside_the_noise() {
        let recuse = Deployment::on(Kind::Sqlite);
        recuse.run("generate data --users 700 --items 120");
        let line = "experiment privacy data --models enmf --epsilons 0.1 --calibrate 0.5 --out out";
        let found = recuse.json(line);
        let [control, noisy] = &found["rows"].as_array().unwrap()[..] else { panic!("{found}") };
        assert_eq!([&control["epsilon"], &noisy["epsilon"]], [&Value::Null, &json!(0.1)]);
        assert!(number(&noisy["jaccard_distance"]) > number(&control["jaccard_distance"]) + 0.1, "{found}");
        assert!(
            number(&noisy["delta_recall"]) < -0.1 && number(&noisy["recall_at_10"]) < number(&control["recall_at_10"])
        );
        let [plain, calibrated] = [0, 1].map(|row| number(&found["calibration"][row]["pop_lift"]).abs());
        assert!(calibrated < plain / 2.0, "{found}");
        let [original, erased] = [1, 2].map(|row| number(&found["trade_off"][row]["attack_auc"]));
        assert!(original > 0.7 && erased < original - 0.05, "{found}");
        assert!(
            recuse.read("out/trade_off.svg").contains("AUC on lists")
                && recuse.read("out/privacy.csv").lines().count() == 3
        );
        assert_eq!(recuse.json(line), found);
    }
}
