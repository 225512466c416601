//! Who is shown what, audits on later data, and a look at a module before it covers anyone.

use std::ops::Range;
use std::time::Instant;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::access::with_key;
use crate::support::{Deployment, Kind, PATIENCE, item_ids, number, path_of};

on_both_stores!(slow: a_later_audit_finds_a_new_population_and_falls_due_by_itself);

const CATEGORIES: [&str; 6] = ["books", "games", "garden", "music", "nursing", "sport"];
const ITEMS_PER_CATEGORY: usize = 20;

/// Each user has a category of their own. Class `b` also likes the category at `planted`.
fn import_users(recuse: &Deployment, users: Range<usize>, planted: usize) {
    let mut random = ChaCha8Rng::seed_from_u64(users.start as u64);
    let mut rows = vec!["user_id,item_id,timestamp".to_owned()];
    for (user, time) in users.clone().cartesian_product(0..16) {
        let own = user / 2 % CATEGORIES.len();
        let category = if user % 2 == 1 && random.random_bool(0.5) { planted } else { own };
        rows.push(format!(
            "{user},{},{}",
            category * ITEMS_PER_CATEGORY + random.random_range(0..ITEMS_PER_CATEGORY),
            1_700_000_000 + time
        ));
    }
    recuse.write("interactions.csv", rows.join("\n"));
    let labels = users.map(|user| format!("{user},{}", ["a", "b"][user % 2]));
    recuse.write("users.csv", format!("user_id,class\n{}", labels.format("\n")));
    let items = (0..CATEGORIES.len() * ITEMS_PER_CATEGORY)
        .map(|item| format!("{item},<Item> {item},{}", CATEGORIES[item / ITEMS_PER_CATEGORY]));
    recuse.write("items.csv", format!("item_id,title,categories\n{}", items.format("\n")));
    recuse.run("import interactions.csv --users users.csv --items items.csv");
}

fn with_planted_category(recuse: Deployment) -> Deployment {
    import_users(&recuse, 0..800, 4);
    recuse.run("train --model mf --dimensions 16");
    recuse
}

#[test]
fn the_category_that_one_class_sees_more_is_named_first() {
    let recuse = with_planted_category(Deployment::on(Kind::Sqlite));
    let server = recuse.serve();
    let audit = &server.unlearn(&json!({"attribute": "class", "limits": {"min_ndcg_kept": 0}}))["audit"];

    let first = &audit["exposure"]["categories"][0];
    assert_eq!((&first["name"], &first["most"]), (&json!("nursing"), &json!("b")), "{audit}");
    let gap = |stage: &str| number(&first[stage]["b"]) - number(&first[stage]["a"]);
    assert!(gap("before") > 0.2 && gap("after").abs() < gap("before") - 0.1, "{first}");
    assert!(
        number(&first["gap_before"]["low"]) < gap("before") && gap("before") < number(&first["gap_before"]["high"])
    );
    let [before, after, by_chance] =
        ["before", "after", "by_chance"].map(|stage| number(&audit[format!("exposure_gap_{stage}")]));
    assert!(before > 2.0 * by_chance && after < before, "{before} {after} {by_chance}");

    let page = server.get("/v1/report?format=html").body;
    let place = |text: &str| page.find(text).unwrap_or_else(|| panic!("{text} is not in {page}"));
    assert!(place("were shown different items") < place("<svg") && place("<svg") < place("AUC before"));
    assert!(page.contains("&lt;Item&gt;") && !page.contains("<Item>"));

    server.post("/v1/audits?wait=200", &json!({})).expect(201);
    assert_eq!(server.get("/v1/audits").expect(200)["items"][0]["audit"], *audit, "the same data gives the same audit");

    let unerased = with_planted_category(Deployment::on(Kind::Sqlite));
    unerased.run("export --user-vectors u.csv --item-vectors i.csv");
    let line = "audit --user-vectors u.csv --item-vectors i.csv --users users.csv --interactions interactions.csv";
    let of_files = unerased.json(&format!("{line} --items items.csv --attribute class --method leace"));
    assert_eq!(of_files["exposure"]["categories"][0]["name"], "nursing");
}

fn a_later_audit_finds_a_new_population_and_falls_due_by_itself(recuse: Deployment) {
    let recuse = with_planted_category(recuse);
    let server = recuse.serve();
    let limits = json!({"min_ndcg_kept": 0, "max_list_auc": 1});
    let first = server.unlearn(&json!({"attribute": "class",  "limits": limits}));
    let [before, fitted] = ["before", "after"].map(|stage| number(&first["audit"][format!("attack_auc_{stage}")]));
    assert!(before > 0.9 && fitted < 0.8, "{before} to {fitted}");
    let limits = json!({"min_ndcg_kept": 0, "max_attack_auc": fitted + 0.05});
    let request = server.unlearn(&json!({"attribute": "class", "limits": limits}));
    let gauges = || {
        let auc = r#"recuse_module_attack_auc{attribute="class",sees="vectors",stage="after"}"#;
        [auc, r#"recuse_requests_over_limit{attribute="class"}"#, r#"recuse_audit_outdated{attribute="class"}"#]
            .map(|series| server.metric(series))
    };
    assert_eq!(gauges(), [fitted, 0.0, 0.0]);

    // Among the newcomers, the classes differ in a way that the module has never seen.
    import_users(&recuse, 800..2400, 1);
    assert_eq!(gauges(), [fitted, 0.0, 1.0]);
    assert_eq!(server.post("/v1/audits?wait=200", &json!({})).expect(201)["status"], "succeeded");
    let [auc, over_limit, outdated] = gauges();
    assert!(auc > fitted + 0.05 && over_limit == 1.0 && outdated == 0.0, "{fitted} to {auc}, {over_limit} {outdated}");
    assert!(server.get(&path_of(&request)).body.contains("in the newest audit, the strongest attacker on vectors"));
    assert_eq!(server.settle(&json!({"attribute": "class", "limits": limits}))["status"], "failed");
    let report = server.get("/v1/report").expect(200);
    assert_eq!(
        [&report["audits"][0]["audit"], &report["combinations"][0]["audits"]["class"]]
            .map(|audit| number(&audit["attack_auc_after"])),
        [auc; 2]
    );

    let audits = || server.get("/v1/audits").expect(200)["items"].as_array().unwrap().len();
    recuse.run("verify");
    recuse.execute("UPDATE audits SET created_at = created_at - 700000000000");
    assert!(server.metric(r#"recuse_audit_age_seconds{attribute="class"}"#) > 7.0 * 86_400.0);
    server.interact("1", &["7"]);
    assert_eq!(audits(), 1);
    let _worker = recuse.start("worker");
    let deadline = Instant::now() + PATIENCE;
    let weekly = loop {
        let newest = &server.get("/v1/jobs?newest_first=true").expect(200)["items"][0];
        if newest["task"]["due"].is_string() {
            break newest["id"].as_str().unwrap().to_owned();
        }
        assert!(Instant::now() < deadline, "no audit fell due");
    };
    assert_eq!(server.get(&format!("/v1/jobs/{weekly}?wait=200")).expect(200)["status"], "succeeded");
    assert_eq!(audits(), 2);
}

#[test]
fn a_preview_is_the_list_that_a_request_then_gives_and_only_an_admin_sees_it() {
    let recuse = Deployment::on(Kind::Sqlite).with_module();
    let server = recuse.serve();
    let path = "/v1/users/1/recommendations?preview=gender";
    let plain = server.list("1");
    let previewed: Value = server.get(path).expect(200);
    assert_ne!(item_ids(&previewed), item_ids(&plain));
    assert_eq!(server.list("1"), plain);
    server.get("/v1/users/1/recommendations?preview=age").expect_problem(404, "not_found", "no module to preview");

    server.unlearn(&json!({"attribute": "gender", "users": ["1"], "method": "leace"}));
    assert_eq!(server.list("1"), previewed);
    let keyed = recuse.start("serve --admin-key admin --serve-key serve");
    with_key(&keyed, "serve", "GET", path, "").expect_problem(403, "forbidden", "`preview`");
}
