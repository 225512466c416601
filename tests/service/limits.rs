//! A request's limits, held against its module and against the combinations that its users are served through.

use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, PATIENCE, Server, number, path_of};

fn strength(server: &Server, request: &Value) -> f64 {
    number(&server.get(&format!("/v1/modules/{}", request["module_version"])).expect(200)["params"]["strength"])
}

#[test]
fn a_combination_is_audited_when_it_comes_into_use_and_a_missed_limit_is_told() {
    let recuse = Deployment::on(Kind::Postgres).trained();
    let server = recuse.serve();
    let kept = ["age", "gender"].map(|attribute| {
        let version =
            server.replace(&json!({"attribute": attribute, "method": "leace", "limits": {"min_ndcg_kept": 0}}));
        number(&server.get(&format!("/v1/modules/{version}")).expect(200)["audit"]["ndcg_kept"]["value"])
    });
    let limits = json!({"min_ndcg_kept": kept[0].min(kept[1])});
    let ask = |attribute, user| server.unlearn(&json!({"attribute": attribute, "users": [user], "limits": limits}));
    let over_limit = |count| {
        server.get("/metrics").body.contains(&format!("recuse_requests_over_limit{{attribute=\"gender\"}} {count}"))
    };
    let warnings = |request| server.get(&path_of(request)).expect(200)["warnings"].to_string();
    let missed = "for the users who have age and gender erased together, the module keeps";

    let [both, gender_alone] = ["1", "2"].map(|user| ask("gender", user));
    assert!(over_limit(0) && !warnings(&both).contains(missed));
    let age = ask("age", "1");
    let deadline = Instant::now() + PATIENCE;
    while !over_limit(1) {
        assert!(Instant::now() < deadline, "the combination was never audited");
    }
    assert!(warnings(&both).contains(missed) && warnings(&age).contains(missed));
    assert!(!warnings(&gender_alone).contains(missed));
    for format in ["json", "html"] {
        assert!(server.get(&format!("/v1/report?user=1&format={format}")).body.contains(missed));
    }

    server.withdraw(&age);
    assert!(over_limit(0) && !warnings(&both).contains(missed));
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn a_combination_erases_each_attribute_and_its_cost_is_warned_of() {
        let recuse = Deployment::on(Kind::Sqlite).trained();
        let server = recuse.serve();
        let requests = ["age", "gender"]
            .map(|attribute| server.unlearn(&json!({"attribute": attribute, "limits": {"min_ndcg_kept": 0}})));
        let warned = |request: &Value| {
            request["audit"]["warnings"].to_string().contains("age, gender are all erased keeps only")
        };
        assert_eq!(requests.each_ref().map(warned), [false, true]);

        let report = server.get("/v1/report").expect(200);
        for request in &requests {
            let together = &report["combinations"][0]["audits"][request["attribute"].as_str().unwrap()];
            assert!(number(&together["attack_auc_before"]) > 0.65, "{together}");
            for figure in ["attack_auc_after", "list_auc_after", "long_list_auc_after", "probe_auc_after"] {
                // With 300 audit users, an AUC has a standard error of 0.03.
                let [together, alone] = [together, &request["audit"]].map(|audit| number(&audit[figure]));
                assert!(
                    together < alone + 0.06,
                    "{figure} of {}: {together} together, {alone} alone",
                    request["attribute"]
                );
            }
        }
    }

    #[test]
    #[ignore = "a longer check"]
    fn a_limit_that_the_default_meets_gets_the_default_and_a_tighter_one_gets_more() {
        let ask = |limits: Value| json!({"attribute": "gender", "params": {"steps": 20}, "limits": limits});
        let recuse = Deployment::on(Kind::Sqlite).trained();
        let server = recuse.serve();
        let loose = server.unlearn(&ask(json!({"max_attack_auc": 0.9})));
        assert_eq!(strength(&server, &loose), 1.0);

        let reached = number(&loose["audit"]["attack_auc_after"]);
        let recuse = Deployment::on(Kind::Sqlite).trained();
        let server = recuse.serve();
        let just_met = server.unlearn(&ask(json!({"max_attack_auc": reached})));
        assert_eq!(just_met["audit"], loose["audit"]);
        server.withdraw(&just_met);

        let tight = server.settle(&ask(json!({"max_attack_auc": 0.5, "max_list_auc": 0.5, "min_ndcg_kept": 0})));
        assert_eq!(tight["error"]["code"], "limit_not_met");
        assert!(
            number(&tight["audit"]["top10_overlap"]) < number(&loose["audit"]["top10_overlap"]),
            "it was not raised"
        );
        let detail = tight["error"]["detail"].as_str().unwrap();
        for part in [
            "above max_attack_auc 0.5",
            "above max_list_auc 0.5",
            "The best figures reached: an AUC",
            "Try a higher limit",
        ] {
            assert!(detail.contains(part), "{detail}");
        }
    }
}
