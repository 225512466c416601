//! A request's limits, held against its module and against the sets that its users are served through.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, number, path_of};

#[test]
fn a_set_that_costs_more_than_a_limit_allows_is_served_and_its_requests_say_so() {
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
    let missed = "for the users who have age and gender erased together, the erasure keeps";

    let [both, gender_alone] = ["1", "2"].map(|user| ask("gender", user));
    assert!(over_limit(0) && !warnings(&both).contains(missed));
    let age = ask("age", "1");
    assert!(over_limit(1));
    assert!(warnings(&both).contains(missed) && warnings(&age).contains(missed));
    assert!(!warnings(&gender_alone).contains(missed));
    for format in ["json", "html"] {
        assert!(server.get(&format!("/v1/report?user=1&format={format}")).body.contains(missed));
    }

    server.withdraw(&age);
    assert!(over_limit(0) && !warnings(&both).contains(missed));
}

#[test]
fn a_limit_on_the_leak_spends_more_accuracy_as_far_as_the_limit_on_that_allows() {
    let fit = |limits: Value| {
        let recuse = Deployment::on(Kind::Sqlite).trained();
        let server = recuse.serve();
        let params = json!({"steps": 300, "strength": 0.1});
        server.settle(&json!({"attribute": "gender", "method": "pau", "params": params, "limits": limits}))
    };
    // With a floor at the budget, a fit cannot spend on.
    let frugal = fit(json!({"min_ndcg_kept": 0.92, "max_attack_auc": 0.5}));
    let tight = fit(json!({"min_ndcg_kept": 0, "max_attack_auc": 0.5, "max_list_auc": 0.5}));
    for figure in ["top10_overlap", "attack_auc_after"] {
        let [frugal, tight] = [&frugal, &tight].map(|record| number(&record["audit"][figure]));
        assert!(tight < frugal - 0.03, "{figure}: {tight} against {frugal}");
    }

    assert_eq!(tight["error"]["code"], "limit_not_met");
    let detail = tight["error"]["detail"].as_str().unwrap();
    let reached = format!("reaches an AUC of {}, above max_attack_auc 0.5", tight["audit"]["attack_auc_after"]);
    for part in [&reached, "above max_list_auc 0.5", "Try a higher limit"] {
        assert!(detail.contains(part), "{detail}");
    }
}
