//! What is missing from a list: the seen items, and the decoys that hide them.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, Server, item_ids, number};

/// The AUC of a client who knows the gender of every second user, and weighs each item by how
/// much more often it is missing from the women's lists than from the men's.
fn probe_auc(recuse: &Deployment, server: &Server) -> f64 {
    let table = recuse.read("data/users.csv");
    let rows = table.lines().skip(1).map(|line| line.split(',').collect_vec());
    let (users, women): (Vec<&str>, Vec<bool>) =
        rows.map(|cells| (cells[0], cells[1].eq_ignore_ascii_case("f"))).unzip();
    let catalogue = server.items("nobody", "k=1000");
    let ask = |users: &[&str]| {
        let body = json!({"users": users, "k": catalogue.len(), "allow": catalogue});
        server.post("/v1/recommendations", &body).expect(200)["results"].as_array().unwrap().clone()
    };
    let missing = users.chunks(100).flat_map(ask).map(|list| {
        let listed: BTreeSet<String> = item_ids(&list).into_iter().collect();
        catalogue.iter().map(|item| f64::from(!listed.contains(item))).collect_vec()
    });
    let missing = missing.collect_vec();

    let of =
        |half: usize, woman: bool| (half..users.len()).step_by(2).filter(|&user| women[user] == woman).collect_vec();
    let share =
        |users: &[usize], item: usize| users.iter().map(|&user| missing[user][item]).sum::<f64>() / users.len() as f64;
    let known = [true, false].map(|woman| of(0, woman));
    let weights = (0..catalogue.len()).map(|item| share(&known[0], item) - share(&known[1], item)).collect_vec();
    let guess =
        |&user: &usize| weights.iter().zip(&missing[user]).map(|(weight, missing)| weight * missing).sum::<f64>();
    let [of_women, of_men] = [true, false].map(|woman| of(1, woman).iter().map(guess).collect_vec());
    let in_order = of_women.iter().cartesian_product(&of_men).filter(|(woman, man)| woman > man).count();
    in_order as f64 / (of_women.len() * of_men.len()) as f64
}

#[test]
fn a_probe_tells_the_attribute_until_there_are_decoys_and_the_audit_knows() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.serve();
    let before = probe_auc(&recuse, &server);
    assert!(before > 0.7, "{before}");

    let plain = server.unlearn(&json!({"attribute": "gender", "method": "leace", "params": {"decoys": 0}}));
    assert_eq!(probe_auc(&recuse, &server), before);
    assert_eq!(number(&plain["audit"]["probe_auc_after"]), number(&plain["audit"]["probe_auc_before"]));
    assert_eq!(plain["audit"]["decoys_per_seen_item"], 0.0);
    assert!(plain["warnings"].to_string().contains("module 1 has no decoys"), "{plain}");
    server.withdraw(&plain);

    let request = server.unlearn(&json!({"attribute": "gender", "method": "pau"}));
    let after = probe_auc(&recuse, &server);
    assert!((after - 0.5).abs() < 0.1, "{after}");
    let audit = &request["audit"];
    for channel in ["attack", "list", "long_list", "probe", "folded_in"] {
        let [before, after] = ["before", "after"].map(|when| number(&audit[format!("{channel}_auc_{when}")]));
        assert!(before > 0.65 && after < before - 0.05, "{channel}: {before} to {after}");
    }
    assert!(number(&audit["decoys_per_seen_item"]) > 0.05 && audit["worst_channel"].is_string(), "{audit}");
    let classes = audit["ndcg_kept_by_class"].as_array().unwrap();
    assert!(classes.len() == 2 && classes.iter().all(|class| number(&class["ndcg_kept"]["value"]) > 0.5), "{audit}");
    assert_eq!(request["warnings"], json!([]));
}

#[test]
fn decoys_hold_across_pages_filters_and_replicas_and_go_with_the_seen_filter() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.serve();
    let users = (1..=12).map(|user| user.to_string()).collect_vec();
    let seen = users.iter().map(|user| server.left_out(user)).collect_vec();
    let request = server.unlearn(&json!({"attribute": "gender"}));

    let replica = recuse.start("serve --no-jobs");
    let mut decoys = 0;
    for (user, seen) in users.iter().zip(&seen) {
        let left_out = server.left_out(user);
        assert!(left_out.is_superset(seen), "a seen item came back for user {user}");
        assert_eq!(replica.left_out(user), left_out);
        decoys += left_out.len() - seen.len();

        let whole = server.items(user, "k=1000");
        let everything = server.items(user, "k=1000&include_seen=true");
        assert_eq!(everything.len(), server.items("nobody", "k=1000").len());
        assert_eq!(
            everything.iter().filter(|&item| !left_out.contains(item)).collect_vec(),
            whole.iter().collect_vec()
        );
        assert!(server.items(user, &format!("allow={}", left_out.iter().join(","))).is_empty());
        for query in ["k=1000&category=drama", "k=1000&calibrate=0.5", "k=1000&exclude=1,2,3"] {
            let listed = server.items(user, query);
            assert!(!listed.is_empty() && listed.iter().all(|item| !left_out.contains(item)), "{query}");
        }

        let first = server.get(&format!("/v1/users/{user}/recommendations?k=30")).expect(200);
        let second = server.items(user, &format!("k=30&cursor={}", first["next_cursor"].as_str().unwrap()));
        assert_eq!([item_ids(&first), second, server.items(user, "k=30&offset=60")].concat(), whole[..90]);
    }
    assert!(decoys > users.len(), "{decoys}");

    server.withdraw(&request);
    assert_eq!(users.iter().map(|user| replica.left_out(user)).collect_vec(), seen);
}

#[test]
fn the_list_until_active_does_not_depend_on_the_history() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.start("serve --no-jobs");
    assert!(!server.left_out("1").is_empty());
    server.post(REQUESTS, &json!({"attribute": "gender", "users": ["1", "2"], "until_active": "popular"})).expect(202);
    for query in ["k=1000", "k=20&calibrate=0.5"] {
        let anyones = server.items("nobody", query);
        assert_eq!([server.items("1", query), server.items("2", query)], [anyones.clone(), anyones]);
    }
}
