//! Labels go in and never come out.

use std::collections::BTreeSet;

use itertools::Itertools;
use recuse_core::dataset::{UserKey, is_audit_user};
use recuse_core::text::as_cell;
use serde_json::json;

use crate::support::{Deployment, Kind, Server, operations, present};

on_both_stores!(slow:planted_labels_show_in_no_answer_log_or_metric_about_a_user);

/// Every label starts with this. Most users have `-a` or `-b`, which name classes; a few have one of their own.
const PLANTED: &str = "zq7planted";

fn planted_labels_show_in_no_answer_log_or_metric_about_a_user(recuse: Deployment) {
    let recuse = recuse.trained();
    let label = |user: usize| {
        if user <= 30 { format!("{PLANTED}-own-{user}") } else { format!("{PLANTED}-{}", ["a", "b"][user % 2]) }
    };
    recuse.write(
        "faith.csv",
        (1..=1200).fold("user_id,faith\n".to_owned(), |text, user| format!("{text}{user},{}\n", label(user))),
    );
    let import = recuse.command("import data/interactions.csv --users faith.csv --log trace").output().unwrap();
    let server = recuse.spawn("serve --log trace");
    // What is about one user, or says why something was refused, must not even name a class.
    let (mut general, mut personal) =
        (vec![String::from_utf8(import.stdout).unwrap()], vec![String::from_utf8(import.stderr).unwrap()]);

    let own = format!("{PLANTED}-own-put");
    for labels in [
        json!({"faith": own}),
        json!({"age": own}),
        json!({"faith": [own]}),
        json!({"faith": own.repeat(99)}),
        json!(own),
        json!([own]),
    ] {
        personal.push(server.put("/v1/users/1/attributes", &labels).body);
    }
    personal.push(
        server
            .send(
                "PUT",
                "/v1/users/1/attributes",
                &[("content-type", "application/json")],
                &format!("{{\"faith\": {own}}}"),
            )
            .body,
    );
    let request = server.unlearn(
        &json!({"attribute": "faith", "method": "leace", "users": ["1", "31"], "limits": {"min_ndcg_kept": 0}}),
    );
    let id = request["id"].as_str().unwrap();
    general.extend([
        request.to_string(),
        recuse.run("report --user 1"),
        recuse.run("export --user-vectors users.csv --json"),
    ]);
    personal.push(recuse.read("users.csv"));

    let receipt = present(&server.delete("/v1/users/2").expect(200)["receipt"]);
    let rollout = server.roll_out(&json!({"share": 0.5, "erase": "faith"}));
    let mut statuses = BTreeSet::new();
    for user in ["1", "31"] {
        for (method, template, _) in operations().filter(|(method, ..)| method == "GET") {
            let subject = if template.contains("/users/") || template.contains("/items/") { user } else { id };
            let subject = if template.contains("/rollouts/") { rollout["id"].as_str().unwrap() } else { subject };
            let path = template.replace("{id}", subject).replace("{version}", "1").replace("{other}", "1");
            let path = path.replace("{receipt}", receipt.as_str().unwrap());
            let answer = server.send(&method, &path, &[], "");
            statuses.insert(answer.status);
            let about_users = template.contains("/users/") || ["/metrics", "/v1/events"].contains(&template);
            if about_users { &mut personal } else { &mut general }.push(answer.body);
        }
        general.extend(about(&server, user));
    }
    personal.push(server.post("/v1/recommendations", &json!({"users": ["1", "31"]})).body);
    personal.push(server.delete(&format!("/v1/unlearning-requests/{id}/users/31")).body);
    personal.extend([server.delete("/v1/users/1").body, server.log()]);

    assert_eq!(statuses, [200].into(), "every route was really asked");
    assert!(general.concat().contains(&format!("{PLANTED}-a")), "the search would find a label");
    general.iter().for_each(|text| assert!(!text.contains(&format!("{PLANTED}-own")), "{text}"));
    personal.iter().for_each(|text| assert!(!text.contains(PLANTED), "{text}"));

    // A report names classes, but nothing in it depends on the class of the user that it is about.
    server.unlearn(&json!({"attribute": "faith", "limits": {"min_ndcg_kept": 0}}));
    let mentions = |user| {
        about(&server, user).map(|text| ["-a", "-b"].map(|class| text.matches(&format!("{PLANTED}{class}")).count()))
    };
    assert_eq!(mentions("41"), mentions("42"));
}

fn about(server: &Server, user: &str) -> [String; 3] {
    ["report?", "report?format=html&", "unlearning-requests?"]
        .map(|route| server.get(&format!("/v1/{route}user={user}")).body)
}

#[test]
fn leaving_out_an_objectors_label_does_not_tell_whether_a_small_class_needed_it() {
    let recuse = Deployment::on(Kind::Sqlite).small("train --model mf");
    // Seven fit users are just enough for a second class.
    let fit_users = (1..=300).filter(|&user| !is_audit_user(UserKey::at(user - 1))).collect_vec();
    let rows =
        (1..=300).map(|user| format!("{user},{}\n", if fit_users[..7].contains(&user) { "rare" } else { "common" }));
    recuse.write("faith.csv", format!("user_id,faith\n{}", rows.collect::<String>()));
    recuse.run("import --users faith.csv");
    recuse.run("objections labels exclude");

    let server = recuse.serve();
    let outcome = |users: &[usize]| {
        let request = server.settle(
            &json!({"attribute": "faith", "method": "leace", "users": users, "limits": {"max_attack_auc": 0.5}}),
        );
        server.withdraw(&request);
        present(&request["error"]["code"])
    };
    assert_eq!([&fit_users[..1], &fit_users[7..8], &fit_users[..7]].map(outcome), ["limit_not_met"; 3]);
}

#[test]
fn users_text_stays_text_in_a_terminal_and_a_spreadsheet() {
    let recuse = Deployment::on(Kind::Sqlite);
    let ids = ["=cmd|calc", "@home", "-5", "'=marked"];
    let rows = ids.iter().cartesian_product(1..5).map(|(user, item)| format!("\"{}\",{item},x\n", as_cell(user)));
    recuse.write("events.csv", format!("user_id,item_id,\u{1b}[2Jnote\u{9b}\n{}", rows.collect::<String>()));
    recuse.write("wrong.csv", "\u{1b}]0;title\u{7},other\n1,2\n");
    for said in [recuse.run("import events.csv"), recuse.refuse("import wrong.csv")] {
        assert!(said.contains("\\u001b") && !said.contains(['\u{1b}', '\u{7}', '\u{9b}']), "{said:?}");
    }

    recuse.run("train --model mf");
    recuse.run("export --user-vectors users.csv --item-vectors items.csv");
    let exported = recuse.read("users.csv");
    let cells = exported.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect_vec();
    assert_eq!(cells, ["'=cmd|calc", "'@home", "-5", "''=marked"]);
    assert_eq!(
        recuse.json("import-model --user-vectors users.csv --item-vectors items.csv")["ids"]["users"]["matched"],
        4
    );
}
