//! Attributes as real users' tables have them.

use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, number};

/// Adds columns, made from each generated user's number, gender and age.
fn add_columns(recuse: &Deployment, header: &str, flags: &str, cells: impl Fn(usize, &str, usize) -> String) {
    let users = std::fs::read_to_string(recuse.path("data/users.csv")).unwrap();
    let rows = users.lines().skip(1).map(|line| {
        let [user, gender, age] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        format!("{user},{}\n", cells(user.parse().unwrap(), gender, age.parse().unwrap()))
    });
    recuse.write("more.csv", format!("user_id,{header}\n{}", rows.collect::<String>()));
    recuse.run(&format!("import data/interactions.csv --users more.csv {flags}"));
}

#[test]
fn numbers_need_bins_and_thin_labels_are_refused_or_inconclusive() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    add_columns(&recuse, "years,rare,thin", "", |user, gender, age| {
        let upto = |last| if user <= last { gender } else { "" };
        format!("{}.0,{},{}", if user % 4 == 0 { -1 } else { age as i64 }, upto(60), upto(160))
    });
    let server = recuse.serve();
    server.post(REQUESTS, &json!({"attribute": "years"})).expect_problem(422, "needs_bins", "--bins years=");
    server.post(REQUESTS, &json!({"attribute": "rare"})).expect_problem(422, "too_few_labels", "label 40 more");

    let unmeasurable = server.settle(&json!({"attribute": "thin", "method": "leace", "limits": {"max_attack_auc": 1}}));
    assert!(unmeasurable["error"]["detail"].as_str().unwrap().contains("cannot be measured"), "{unmeasurable}");
    let audit = &server.unlearn(&json!({"attribute": "thin", "method": "leace"}))["audit"];
    assert_eq!(audit["verdict"], "inconclusive");
    assert!(audit["warnings"][0].as_str().unwrap().contains("under 1000"));

    assert!(recuse.refuse("import data/interactions.csv --bins gender=1").contains("`gender` cannot have bins"));
    assert!(recuse.run("import data/interactions.csv --bins age=").contains("age cannot be unlearned yet"));
    recuse.run("import data/interactions.csv --bins years=42 --missing years=-1");
    let audit = &server.unlearn(&json!({"attribute": "years", "method": "leace"}))["audit"];
    let samples = &audit["samples"];
    assert_eq!(samples["fit_labels"].as_u64().unwrap() + samples["audit_labels"].as_u64().unwrap(), 900);
    assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.65 && audit["verdict"] == "reduced", "{audit}");
}

#[test]
fn many_classes_are_pooled_and_capped_and_rare_ones_never_named() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    add_columns(&recuse, "town", "", |user, gender, age| match user % 10 {
        0 => format!("hamlet{user}"),
        _ => format!("{gender}{}", (age - 18) / 12),
    });
    let server = recuse.serve();
    let request =
        server.unlearn(&json!({"attribute": "town", "params": {"steps": 20}, "limits": {"min_ndcg_kept": 0.6}}));
    let audit = &request["audit"];
    assert_eq!(audit["samples"]["classes"], 9);
    assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.63 && audit["verdict"] == "reduced", "{audit}");
    assert!(
        ["rare classes were pooled", "rank was capped"].iter().all(|text| audit["warnings"].to_string().contains(text))
    );
    for path in ["/v1/attributes", "/v1/report", "/v1/report?format=html", "/v1/modules", "/metrics"] {
        assert!(!server.get(path).body.contains("hamlet"), "{path}");
    }
}

#[test]
fn a_seventh_attribute_must_wait_for_one_of_six_to_be_withdrawn() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let digits =
        |user: usize, _: &str, _| (0..7).map(|bit| (user >> bit & 1).to_string()).collect::<Vec<_>>().join(",");
    add_columns(&recuse, "a,b,c,d,e,f,g", "", digits);
    let server = recuse.serve();
    let ask = |attribute| json!({"attribute": attribute, "method": "leace"});
    let requests = ["a", "b", "c", "d", "e", "f"].map(|attribute| server.unlearn(&ask(attribute)));
    server.post(REQUESTS, &ask("g")).expect_problem(409, "too_many_attributes", "a, b, c, d, e, f");
    server.withdraw(&requests[2]);
    server.unlearn(&ask("g"));
    assert_eq!(server.erased("1"), ["a", "b", "d", "e", "f", "g"]);
}

#[test]
fn a_combination_that_costs_too_much_is_warned_of() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let warnings = |attribute, strength| {
        let ask = json!({"attribute": attribute, "params": {"strength": strength, "steps": 20}, "limits": {"min_ndcg_kept": 0}});
        server.unlearn(&ask)["audit"]["warnings"].to_string()
    };
    assert!(!warnings("age", 100).contains("all erased"));
    assert!(warnings("gender", 1).contains("a user for whom age, gender are all erased keeps only"));
}

#[test]
fn a_loose_attack_limit_gets_a_gentle_module_and_a_tight_one_a_strong_module() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let ask = |limit| json!({"attribute": "gender", "params": {"steps": 20}, "limits": {"max_attack_auc": limit}});
    let loose = server.unlearn(&ask(0.75));
    assert!(loose["audit"]["attack_auc_before"].as_f64().unwrap() > 0.75);
    assert_eq!(server.get("/v1/modules/1").expect(200)["params"]["strength"], 0.05);
    assert_eq!(recuse.json("train --seed 1")["modules"][0]["tuned"], true, "a refit is tuned again");
    server.withdraw(&loose);
    let tight = server.settle(&ask(0.5));
    assert_eq!(tight["error"]["code"], "limit_not_met");
    assert!(number(&tight["audit"]["top10_overlap"]) < number(&loose["audit"]["top10_overlap"]));
    server.unlearn(&json!({"attribute": "gender", "params": {"steps": 20}}));
    assert_eq!(
        server.get("/v1/modules/3").expect(200)["params"]["strength"],
        1.0,
        "a plain request is owed the default"
    );
}
