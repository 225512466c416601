//! Attributes as real users' tables have them.

use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, Server, number};

/// Adds columns, made from each generated user's number, gender and age.
pub fn add_columns(recuse: &Deployment, header: &str, flags: &str, cells: impl Fn(usize, &str, usize) -> String) {
    let users = std::fs::read_to_string(recuse.path("data/users.csv")).unwrap();
    let rows = users.lines().skip(1).map(|line| {
        let [user, gender, age] = line.split(',').collect::<Vec<_>>()[..] else { panic!("{line}") };
        format!("{user},{}\n", cells(user.parse().unwrap(), gender, age.parse().unwrap()))
    });
    recuse.write("more.csv", format!("user_id,{header}\n{}", rows.collect::<String>()));
    recuse.run(&format!("import data/interactions.csv --users more.csv {flags}"));
}

#[test]
fn numbers_and_dates_are_erased_as_a_scale() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    add_columns(&recuse, "years,born", "", |user, _, age| format!("{age},{}-{:02}-15", 2020 - age, user % 12 + 1));
    let server = recuse.serve();
    let before = ["years", "born"].map(|attribute| {
        let request = server.unlearn(&json!({"attribute": attribute, "method": "leace"}));
        server.withdraw(&request);
        let audit = &request["audit"];
        assert!(number(&audit["attack_auc_before"]) > 0.65 && audit["verdict"] == "reduced", "{audit}");
        assert!(audit["warnings"].to_string().contains("read as a scale"), "{audit}");
        number(&audit["attack_auc_before"])
    });
    assert!((before[0] - before[1]).abs() < 0.02, "the same order, reversed, is as easy to guess: {before:?}");
}

#[test]
fn an_attribute_that_lost_its_labels_or_its_module_holds_up_no_other() {
    let recuse = Deployment::on(Kind::Sqlite).unaudited();
    let labels = recuse.read("data/users.csv");
    let labelled =
        |place: usize| labels.lines().nth(place).unwrap().split(',').next().unwrap().parse::<usize>().unwrap();
    add_columns(&recuse, "thin,odd", "", |user, gender, _| {
        format!("{},{}", if user <= labelled(100) { gender } else { "" }, user % 2)
    });
    let server = recuse.serve();
    let ask = |attribute, user| json!({"attribute": attribute, "users": [user], "params": {"steps": 10}, "limits": {"min_ndcg_kept": 0}});
    let obstacle = |server: &Server, name: &str| {
        let attributes = server.get("/v1/attributes").expect(200);
        attributes["items"].as_array().unwrap().iter().find(|one| one["name"] == name).unwrap()["obstacle"].clone()
    };
    server.unlearn(&ask("thin", "1"));
    assert_eq!(obstacle(&server, "thin"), json!(null));

    server.put(&format!("/v1/users/{}/attributes", labelled(5)), &json!({"thin": null})).expect(200);
    assert_eq!(obstacle(&server, "thin")["code"], "too_few_labels");
    server.unlearn(&ask("gender", "1"));
    assert_eq!(server.erased("1"), ["gender", "thin"]);
    let blocked = recuse.refuse("train --seed 1");
    assert!(
        blocked.contains("`thin` is in force") && blocked.contains("Add labels, or withdraw its requests"),
        "{blocked}"
    );

    recuse.execute("UPDATE erasers SET checksum = 'wrong' WHERE modules IN ('2', '2,1')");
    let server = recuse.serve();
    assert_eq!(obstacle(&server, "gender")["code"], "corrupt");
    server.unlearn(&ask("odd", "2"));
    assert_eq!(server.erased("2"), ["odd"]);
    assert_eq!(server.list("1")["source"], "popular");
}

#[test]
fn many_classes_are_pooled_and_rare_ones_never_named() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    add_columns(&recuse, "town", "", |user, gender, age| match user % 10 {
        0 => format!("hamlet{user}"),
        _ => format!("{gender}{}", (age - 18) / 12),
    });
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "town", "limits": {"min_ndcg_kept": 0.6}}));
    let audit = &request["audit"];
    assert_eq!(audit["samples"]["classes"], 9);
    assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.63 && audit["verdict"] == "reduced", "{audit}");
    assert!(audit["warnings"].to_string().contains("rare classes were pooled"), "{audit}");
    // `leace` takes out a direction for each class, and so must stop short.
    let linear = server.replace(&json!({"attribute": "town", "method": "leace"}));
    assert!(server.get(&format!("/v1/modules/{linear}")).body.contains("only the main differences"));
    for path in ["/v1/attributes", "/v1/report", "/v1/report?format=html", "/v1/modules", "/metrics"] {
        assert!(!server.get(path).body.contains("hamlet"), "{path}");
    }
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn thin_labels_are_refused_or_inconclusive_and_numbers_can_have_bins() {
        let recuse = Deployment::on(Kind::Sqlite).trained();
        add_columns(&recuse, "years,rare,thin", "", |user, gender, age| {
            let upto = |last| if user <= last { gender } else { "" };
            format!("{}.0,{},{}", if user % 4 == 0 { -1 } else { age as i64 }, upto(60), upto(160))
        });
        let server = recuse.serve();

        server.post(REQUESTS, &json!({"attribute": "rare"})).expect_problem(422, "too_few_labels", "label 40 more");

        let unmeasurable =
            server.settle(&json!({"attribute": "thin", "method": "leace", "limits": {"max_attack_auc": 1}}));
        assert!(unmeasurable["error"]["detail"].as_str().unwrap().contains("cannot be measured"), "{unmeasurable}");
        let audit = &server.unlearn(&json!({"attribute": "thin", "method": "leace"}))["audit"];
        assert_eq!(audit["verdict"], "inconclusive");
        assert!(audit["warnings"][0].as_str().unwrap().contains("under 1000"));

        assert!(recuse.refuse("import data/interactions.csv --bins gender=1").contains("`gender` cannot have bins"));

        recuse.run("import data/interactions.csv --bins years=42 --missing years=-1");
        let audit = &server.unlearn(&json!({"attribute": "years", "method": "leace"}))["audit"];
        let samples = &audit["samples"];
        assert_eq!(samples["fit_labels"].as_u64().unwrap() + samples["audit_labels"].as_u64().unwrap(), 900);
        assert!(audit["attack_auc_before"].as_f64().unwrap() > 0.65 && audit["verdict"] == "reduced", "{audit}");
    }

    #[test]
    #[ignore = "a longer check"]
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
}
