//! Models that make the user's vector from their current history.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{UserKey, is_audit_user};
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, item_ids, number, present};

on_both_stores!(a_click_counts_in_the_very_next_answer_on_every_replica);

/// Generated item n is a western if n is a multiple of 12.
const WESTERNS: [&str; 5] = ["60", "72", "84", "96", "108"];

fn westerns(list: &[String]) -> usize {
    list.iter().filter(|id| id.parse::<usize>().unwrap().is_multiple_of(12)).count()
}

fn session(server: &Server, history: &[&str]) -> Value {
    server.post("/v1/recommendations", &json!({"history": history})).expect(200)["results"][0].take()
}

/// Everyone walks round one ring of 60 items, from a place of their own. So only the order tells what comes next.
fn on_a_ring(flags: &str) -> Deployment {
    let recuse = Deployment::on(Kind::Sqlite);
    let steps = (0..160).cartesian_product(0..12).map(|(user, step)| format!("{user},{},{step}\n", (user + step) % 60));
    recuse.write("walks.csv", format!("user_id,item_id,timestamp\n{}", steps.collect::<String>()));
    recuse.run("import walks.csv");
    recuse.run(&format!("train {flags}"));
    recuse
}

fn a_click_counts_in_the_very_next_answer_on_every_replica(recuse: Deployment) {
    let recuse = recuse.following();
    let writer = recuse.serve();
    let reader = recuse.start("serve --no-jobs");
    assert_eq!(reader.get("/v1/models/1").expect(200)["model"], "recency");

    let users = (1..=20).map(|user| user.to_string()).collect_vec();
    let listed = || users.iter().map(|user| westerns(&reader.items(user, ""))).sum::<usize>();
    let before = listed();
    users.iter().for_each(|user| writer.interact(user, &WESTERNS));
    assert!(listed() > before + users.len() / 2, "from {before} to {}", listed());
    assert_eq!(writer.sample(), reader.sample());

    writer.interact("newcomer", &WESTERNS);
    assert!(westerns(&reader.items("newcomer", "")) > 5);
    assert_eq!(reader.list("newcomer")["items"], present(&session(&reader, &WESTERNS)["items"]));
}

#[test]
fn the_order_of_a_session_counts_and_the_explanation_names_what_did() {
    for (flags, dimensions) in [("", 64), ("--model sasrec --dimensions 16", 16)] {
        let recuse = on_a_ring(flags);
        let server = recuse.serve();
        let next = |history| item_ids(&session(&server, history)).remove(0);
        assert_eq!([next(&["5", "6", "7", "30", "31"]), next(&["30", "31", "5", "6", "7"])], ["32", "8"], "{flags}");
        assert_eq!(server.vector("0").as_array().unwrap().len(), dimensions);

        let explained = server.get("/v1/users/0/recommendations?explain=true").expect(200);
        assert_eq!(item_ids(&explained), server.items("0", ""));
        assert_eq!([&explained["items"][0]["item_id"], &explained["items"][0]["because"][0]], ["12", "11"], "{flags}");
    }
}

#[test]
fn an_erasure_holds_as_the_vector_moves_and_an_export_follows_the_clicks() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.serve();
    let request = server.unlearn(
        &json!({"attribute": "gender", "users": ["1"], "params": {"strength": 3}, "limits": {"min_ndcg_kept": 0.6}}),
    );
    for channel in ["attack", "repeated"] {
        let [before, after] =
            ["before", "after"].map(|when| number(&request["audit"][format!("{channel}_auc_{when}")]));
        assert!(before > 0.7 && after < before - 0.1, "{channel}: {before} to {after}");
    }

    let revision = present(&recuse.json("export --user-vectors all.csv")["revision"]);
    let old = server.vector("1");
    ["1", "2"].into_iter().for_each(|user| server.interact(user, &["240"]));
    let erased = server.vector("1");
    assert!(erased != old && server.erased("1") == ["gender"]);

    recuse.run(&format!("export --user-vectors changed.csv --since {revision}"));
    let changed = recuse.read("changed.csv");
    assert_eq!(changed.lines().skip(1).map(|line| line.split(',').next().unwrap()).collect_vec(), ["1", "2"]);

    server.withdraw(&request);
    assert_ne!(server.vector("1"), erased);
}

#[test]
fn randomised_feedback_trains_mf_and_is_refused_for_a_model_that_reads_the_true_history() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.run("generate data --users 50 --items 40");
    recuse.run("import data");
    assert_eq!(recuse.json("train --dp-epsilon 3")["model"], "mf");
    assert!(recuse.refuse("train --dp-epsilon 3 --model sasrec").contains("true history"));

    let refused = recuse.serve().post("/v1/models", &json!({"model": "recency", "dp_epsilon": 3}));
    refused.expect_problem(422, "invalid_field", "true history");
}

#[test]
fn the_accuracy_that_is_reported_is_that_of_the_lists_that_are_served() {
    let recuse = Deployment::on(Kind::Sqlite).following();
    let server = recuse.serve();
    let report = server.get("/v1/models/1").expect(200);

    let table = recuse.read("data/interactions.csv");
    let rows = table.lines().skip(1).map(|line| line.split(',').collect_vec());
    let last_items: BTreeMap<u32, &str> = rows.map(|cells| (cells[0].parse().unwrap(), cells[1])).collect();
    let hit = |(user, item): (u32, &str)| {
        server.delete(&format!("/v1/users/{user}/interactions/{item}")).expect(200);
        f64::from(server.items(&user.to_string(), "").contains(&item.into()))
    };
    let hits = last_items.into_iter().filter(|(user, _)| is_audit_user(UserKey(user - 1))).map(hit).collect_vec();

    assert_eq!(report["test_users"], hits.len());
    assert_eq!(report["accuracy"]["hr_at_10"], hits.iter().sum::<f64>() / hits.len() as f64);
}

#[test]
fn a_model_that_loses_to_the_popular_list_is_warned_of() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    assert_eq!(recuse.serve().get("/v1/models/1").expect(200)["warnings"], json!([]));

    let said = recuse.run("train --model mf --dp-epsilon 0.001 --dp-mechanism randomised-response --no-activate");
    assert!(said.contains("Warning: the model loses to the popular list"), "{said}");
}
