//! Tests on public data sets, which are not part of the project. See docs/development.md.

use serde_json::json;

use crate::support::{Deployment, Kind, number};

/// A deployment whose folder has the data set as `data`.
fn beside(kind: Kind, name: &str) -> Deployment {
    let (recuse, folder) = (Deployment::on(kind), std::env::var("RECUSE_TEST_DATA").unwrap());
    std::os::unix::fs::symlink(std::fs::canonicalize(folder).unwrap().join(name), recuse.path("data")).unwrap();
    recuse
}

#[test]
#[ignore = "needs RECUSE_TEST_DATA"]
fn ml_100k_is_read_whole_and_both_models_beat_the_popular_list() {
    let recuse = beside(Kind::Sqlite, "ml-100k");
    let summary = recuse.json("import data");
    assert_eq!([&summary["users"], &summary["items"], &summary["new_interactions"]], [943, 1682, 100_000]);
    assert_eq!(summary["attributes"][1]["classes"], json!([{"name": "f", "users": 270}, {"name": "m", "users": 670}]));
    for model in ["mf", "lightgcn"] {
        let outcome = recuse.json(&format!("train --model {model}"));
        assert!((0.07..0.09).contains(&number(&outcome["most_popular"]["hr_at_10"])), "{outcome}");
        assert!(
            number(&outcome["accuracy"]["hr_at_10"]) > 1.3 * number(&outcome["most_popular"]["hr_at_10"]),
            "{outcome}"
        );
    }
    let everything = recuse.serve().get("/v1/users/nobody/recommendations?k=2000").body;
    assert!(everything.contains("Misérables, Les (1995)"), "the titles are Latin-1");
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn preprocessing_gives_the_counts_of_the_papers_table_1() {
        for (name, counts) in [
            ("ml-100k", "943 users, 1349 items, 99287 interactions"),
            ("ml-1m", "6040 users, 3416 items, 999611 interactions"),
        ] {
            // The counts are printed first, and a method that the study lacks then stops it before any training.
            let said =
                beside(Kind::Sqlite, name).refuse_binary("experiment unlearning data --study sweep --methods au");
            assert!(said.contains(counts), "{said}");
        }
    }

    #[test]
    #[ignore = "a longer check"]
    fn the_privacy_study_keeps_the_authors_counts_and_amazon_is_read() {
        let recuse = beside(Kind::Sqlite, "ml-1m");
        // The counts are printed first, and a folder that cannot be made then stops it before any training.
        let said = recuse.refuse_binary("experiment privacy data --out data/README/out");
        assert!(said.contains("6038 users, 3533 items, 575281 interactions"), "{said}");
        assert_eq!(beside(Kind::Sqlite, "amazon-grocery-2014").json("import data")["interactions"], 121_892);
    }

    #[test]
    #[ignore = "a longer check"]
    fn both_forms_of_lfm_2b_are_read() {
        let heads = beside(Kind::Sqlite, "lfm2b-official-heads").json("import data");
        assert_eq!(heads["interactions"], 100_000);
        let subset = beside(Kind::Sqlite, "lfm2b-subset").json("import data");
        assert_eq!(
            [&subset["new_interactions"], &subset["users"], &subset["users_without_history"]],
            [229_037, 10_415, 0]
        );
        assert_eq!(
            subset["attributes"][2]["classes"],
            json!([{"name": "f", "users": 1950}, {"name": "m", "users": 8470}])
        );
    }

    #[test]
    #[ignore = "a longer check"]
    fn ml_1m_loses_gender_and_occupation_and_stays_usable() {
        let recuse = beside(Kind::Postgres, "ml-1m");
        recuse.run("import data");
        recuse.run("train --model mf");
        let server = recuse.serve();
        let original = server.sample();
        let left_out = server.left_out("1");
        for (attribute, before, after, kept) in [("gender", 0.8, 0.635, 0.8), ("occupation", 0.65, 0.595, 0.77)] {
            let request = server.unlearn(&json!({"attribute": attribute}));
            let audit = &request["audit"];
            assert!(
                number(&audit["attack_auc_before"]) > before && number(&audit["attack_auc_after"]) < after,
                "{audit}"
            );
            let untaught = audit["attackers"].as_array().unwrap().iter().filter(|attacker| {
                attacker["sees"] == "vectors" && !attacker["name"].as_str().unwrap().starts_with("taught")
            });
            let strongest = untaught.map(|attacker| number(&attacker["after"]["auc"]["value"])).reduce(f64::max);
            assert!(strongest.unwrap() < 0.6, "{audit}");
            // The gaps in a list are the history, which tells more than any erased vector. No erasure may change them.
            assert!(number(&audit["probe_auc_after"]) > before - 0.03, "{audit}");
            assert_eq!(server.left_out("1"), left_out);
            for channel in ["list", "long_list"] {
                let [before, after] = ["before", "after"].map(|when| number(&audit[format!("{channel}_auc_{when}")]));
                assert!(after < before, "{attribute}, {channel}: {before} to {after}");
            }
            // A fit aims at 0.87, and so few audit users measure that to within 0.06.
            let [measured, high] = ["value", "high"].map(|part| number(&audit["ndcg_kept"][part]));
            assert!(measured > kept && high > 0.87, "{audit}");
            server.withdraw(&request);
        }
        assert_eq!(server.sample(), original);
    }
}
