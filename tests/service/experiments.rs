//! `recuse experiment unlearning`, on generated data.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, number, present};

const EXPERIMENT: &str = "experiment unlearning data --models mf --out out";

fn with_data(users: usize) -> Deployment {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.run(&format!("generate data --users {users} --items 120"));
    recuse
}

fn rows(recuse: &Deployment, flags: &str) -> Vec<Value> {
    serde_json::from_value(recuse.json(&format!("{EXPERIMENT} {flags}"))["rows"].take()).unwrap()
}

#[test]
fn a_study_says_what_it_cannot_do() {
    let recuse = with_data(120);
    assert!(recuse.refuse(&format!("{EXPERIMENT} --attributes height")).contains("its attributes are age, gender"));
    assert!(recuse.refuse(&format!("{EXPERIMENT} --study sweep --methods au")).contains("only pau-paper"));
    assert!(recuse.refuse("experiment unlearning data/interactions.csv").contains("--attributes"));
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn after_twenty_changes_pau_is_back_at_the_original_and_au_is_not() {
        let points = rows(&with_data(300), "--study requests --bins age=35,46");
        let (au, pau) = points.split_at(21);
        assert_eq!(
            [&pau[2]["in_force"], &pau[20]["in_force"], &pau[20]["change"]],
            [&json!("age + gender"), &json!(""), &json!(20)]
        );
        assert!(pau[2]["distance"].as_f64().unwrap() > 0.05);
        assert_eq!(pau[20]["distance"], 0.0);
        assert_eq!(pau[20]["ndcg_at_10"], present(&pau[0]["ndcg_at_10"]));
        assert!(au[20]["distance"].as_f64().unwrap() > 0.05);
    }

    #[test]
    #[ignore = "a longer check"]
    fn the_table_compares_every_method_and_resumes_from_what_is_finished() {
        let recuse = with_data(1000);
        let part = rows(&recuse, "--attributes gender --methods original,leace");
        let table = rows(&recuse, "--attributes gender");
        let methods: Vec<_> = table.iter().map(|row| row["method"].as_str().unwrap()).collect();
        assert_eq!(methods, ["original", "dp", "au", "adv", "pau-paper", "pau", "leace"]);
        assert_eq!([&table[0], &table[6]], [&part[0], &part[1]], "even the times are the same, so nothing ran twice");

        let figure = |row: usize, name: &str| table[row][name].as_f64().unwrap();
        assert!(figure(0, "attack_auc") > 0.7 && figure(0, "paper_bacc") > 0.62, "{}", table[0]);
        for (row, cells) in table.iter().enumerate().skip(1) {
            // As printed, the paper's method squashes the vectors, which need not hide anything.
            assert!(
                cells["method"] == "pau-paper" || figure(row, "paper_bacc") < figure(0, "paper_bacc") - 0.03,
                "{cells}"
            );
            assert!(
                figure(row, "hr_at_5") < figure(row, "hr_at_10")
                    && figure(row, "ndcg_at_5") < figure(row, "ndcg_at_10")
            );
        }
        assert!(figure(1, "ndcg_at_10") < 0.7 * figure(5, "ndcg_at_10"), "noise costs far more than pau");

        let read = |name: &str| std::fs::read_to_string(recuse.path("out").join(name)).unwrap();
        assert!(
            read("table.csv").starts_with("model,method,attribute,held_out,seeds,hr_at_5,")
                && read("table.csv").lines().count() == 8
        );
        assert!(read("table.svg").contains("pau-paper"));
        assert!(
            recuse
                .run(&format!("{EXPERIMENT} --attributes gender --study timing --methods pau-paper"))
                .contains("pau-paper")
        );
        assert!(read("timing.svg").contains("seconds") && !recuse.path("recuse.db").exists());

        let labels = std::fs::read_to_string(recuse.path("data/users.csv")).unwrap();
        recuse.write("data/users.csv", labels.replacen(",f,", ",m,", 200));
        let relabelled = rows(&recuse, "--attributes gender --methods original");
        assert_ne!(number(&relabelled[0]["attack_auc"]), figure(0, "attack_auc"), "other data is not resumed from");
    }

    #[test]
    #[ignore = "a longer check"]
    fn the_models_that_follow_the_history_take_part() {
        let line = "experiment unlearning data --models recency,sasrec --attributes gender --methods original,leace";
        let found = with_data(400).json(line);
        let [recency, recency_erased, sasrec, sasrec_erased] = &found["rows"].as_array().unwrap()[..] else {
            panic!("{found}")
        };
        for (original, erased) in [(recency, recency_erased), (sasrec, sasrec_erased)] {
            assert!(number(&original["paper_bacc"]) > 0.6, "{original}");
            assert!(number(&erased["paper_bacc"]) < number(&original["paper_bacc"]) - 0.03, "{erased}");
            assert!(number(&erased["ndcg_at_10"]) > 0.0, "{erased}");
        }
    }
}
