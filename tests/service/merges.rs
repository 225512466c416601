//! Several ids that are one person. `people.rs` tries random sequences.

use serde_json::{Value, json};

use crate::support::{Deployment, Kind, REQUESTS, Server, path_of};

on_both_stores!(
    every_id_of_a_person_has_their_history_their_vector_and_their_objections,
    a_visitor_belongs_to_one_user_and_an_undone_merge_leaves_both_protected,
    a_deletion_takes_all_the_ids_and_no_late_merge_brings_one_back,
);

fn kinds_of_events(server: &Server, user: &str) -> Vec<Value> {
    let events = server.get(&format!("/v1/events?user={user}")).expect(200);
    events["items"].as_array().unwrap().iter().map(|event| event["kind"].clone()).collect()
}

fn every_id_of_a_person_has_their_history_their_vector_and_their_objections(recuse: Deployment) {
    let recuse = recuse.with_module();
    let (server, other) = (recuse.start("serve --no-jobs"), recuse.start("serve --no-jobs"));

    // The model has a vector for 9, and none for anna.
    let unerased = other.vector("9");
    assert_eq!(server.merge("9", "anna").expect(200), json!({"user_id": "anna"}), "it tells nothing of the history");
    assert_eq!(other.vector("anna"), unerased);
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["anna"]}));
    assert!(other.vector("9") != unerased && other.vector("9") == other.vector("anna"));
    assert_eq!(server.get(&format!("{REQUESTS}?user=9")).expect(200)["items"][0]["id"], request["id"]);

    // A purchase that was still sent under the old id is hers.
    let offered = other.items("anna", "")[0].clone();
    server.interact("9", &[&offered]);
    assert!(!other.items("anna", "").contains(&offered));
    let held = server.disclose("anna");
    assert_eq!(held["interactions"].as_array().unwrap().last().unwrap()["item_id"], offered);
    assert!(held["other_ids"] == json!(["9"]) && held["attributes"]["gender"].is_string(), "{held}");

    // A label is the person's, under whichever id it is set or cleared.
    server.put("/v1/users/anna/attributes", &json!({"gender": "x", "age": null})).expect(200);
    assert_eq!(server.disclose("9")["attributes"], json!({"gender": "x"}));

    // An export has her vector under both ids.
    recuse.run("export --user-vectors all.csv");
    let file = recuse.read("all.csv");
    let [nine, anna] = ["9,", "anna,"].map(|id| file.lines().find_map(|line| line.strip_prefix(id)).unwrap());
    assert_eq!(nine, anna);
    server.delete(&format!("{}/users/9", path_of(&request))).expect(200);
    assert_eq!(other.vector("anna"), unerased);

    // An objection reaches the whole person, whichever link was made first.
    server.merge("b", "c").expect(200);
    server.merge("a", "b").expect(200);
    server.merge("2", "c").expect(200);
    server.set_profiling("a", false);
    assert_eq!([&other.list("c")["source"], &other.list("2")["source"]], ["popular"; 2]);
    assert_eq!(server.get("/v1/users/2/profiling").expect(200)["enabled"], false);
    assert!(kinds_of_events(&server, "c").iter().filter(|kind| *kind == "users_merged").count() == 3);

    recuse.run("verify");
    recuse.execute("DELETE FROM linked_ids WHERE user_id = 'a'");
    assert!(recuse.refuse("verify").contains("is not among the links"));
}

fn a_visitor_belongs_to_one_user_and_an_undone_merge_leaves_both_protected(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.start("serve --no-jobs");
    let before = server.bytes("1");
    server.interact("tablet", &[&server.items("1", "")[0]]);
    server.set_profiling("tablet", false);
    server.merge("tablet", "1").expect(200);
    server.merge("tablet", "2").expect_problem(409, "already_merged", "another user");
    server.merge("tablet", "1").expect(200);
    server.merge("1", "tablet").expect(200);
    server.set_profiling("2", true);
    assert_eq!([&server.list("1")["source"], &server.list("2")["source"]], ["popular", "model"]);
    let rows = json!({"objections": [{"user_id": "1", "attribute": "gender"}]});
    server.put("/v1/objections/desk", &rows).expect(200);

    server.delete("/v1/users/1/ids/2").expect_problem(404, "not_found", "not another id");
    for _ in 0..2 {
        assert_eq!(server.delete("/v1/users/1/ids/tablet").expect(200)["other_ids"], json!([]));
    }
    server.set_profiling("tablet", true);
    assert_eq!(server.list("1")["source"], "popular", "one user's switch ends nobody else's cover");
    assert_eq!(server.put("/v1/objections/desk", &rows).expect(200)["removed"], 0);
    assert_eq!(server.erased("tablet"), ["gender"]);

    server.set_profiling("1", true);
    server.put("/v1/objections/desk", &json!({"objections": [], "force": true})).expect(200);
    assert_eq!(server.bytes("1"), before);
    server.merge("tablet", "2").expect(200);
    assert!(kinds_of_events(&server, "1").contains(&json!("merge_undone")));
    recuse.run("verify");
}

fn a_deletion_takes_all_the_ids_and_no_late_merge_brings_one_back(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let backup = recuse.copy();
    let server = recuse.start("serve --no-jobs");
    let old_view = |user| json!({"interactions": [{"user_id": user, "item_id": "1", "timestamp": "2024-01-31"}]});

    // The merge comes before the visitor's queued events, and the deletion names the visitor.
    server.merge("planted-cookie", "1").expect(200);
    server.merge("3", "1").expect(200);
    server.post("/v1/interactions", &old_view("planted-cookie")).expect(200);
    assert_eq!(server.get("/v1/users/1").expect(200)["other_ids"], json!(["3", "planted-cookie"]));
    let receipt = server.delete("/v1/users/planted-cookie").expect(200);
    assert_eq!([&receipt["status"], &receipt["models_holding"]], [&json!("pending"), &json!([1])]);
    for id in ["1", "3", "planted-cookie"] {
        let held = server.disclose(id);
        assert_eq!([&held["known"], &held["deletions"][0]["receipt"]], [&json!(false), &receipt["receipt"]]);
        assert_eq!(server.post("/v1/interactions", &old_view(id)).expect(200)["accepted"], 0);
    }
    assert_eq!(server.delete("/v1/users/3").expect(200)["receipt"], receipt["receipt"]);
    assert_eq!(server.get("/v1/deletions").expect(200)["items"].as_array().unwrap().len(), 1);

    // A delayed merge is refused if it brings old events. Without any, it lets none in later.
    server.post("/v1/interactions", &old_view("phone")).expect(200);
    server.merge("phone", "1").expect_problem(409, "user_deleted", "from before that");
    server.merge("1", "phone").expect_problem(409, "user_deleted", "from before that");
    server.merge("laptop", "planted-cookie").expect(200);
    assert_eq!(server.post("/v1/interactions", &old_view("laptop")).expect(200)["accepted"], 0);
    assert_eq!(server.disclose("1")["known"], false);

    recuse.run("verify");
    recuse.run("ledger export ledger.json");
    drop(server);
    assert!(!recuse.dump().contains("planted-"));
    backup.write("ledger.json", recuse.read("ledger.json"));
    let replayed = backup.json("ledger replay ledger.json");
    assert_eq!([&replayed["merged"], &replayed["deleted_users"]], [3, 1]);
    assert_eq!([&backup.json("users disclose 1")["known"], &backup.json("users disclose 3")["known"]], [false; 2]);
    backup.run("verify");
}

#[test]
fn a_chain_of_merges_stores_one_link_for_each() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.start("serve --no-jobs");
    server.interact("id-0", &["tea"]);
    (0..100).for_each(|link| drop(server.merge(&format!("id-{link}"), &format!("id-{}", link + 1)).expect(200)));
    assert_eq!(recuse.texts("SELECT digest FROM linked_ids WHERE merged_into IS NOT NULL").len(), 100);
    assert_eq!(server.disclose("id-100")["interactions"][0]["item_id"], "tea");

    // The link that is cut is the one on the way from the first id to the second.
    let parted = server.delete("/v1/users/id-0/ids/id-60").expect(200);
    assert_eq!(parted["other_ids"].as_array().unwrap().len(), 59);
    assert_eq!(server.disclose("id-100")["interactions"], json!([]));
    recuse.run("verify");
}

#[test]
fn a_placeholder_is_nobodys_id_unless_an_import_was_told_so() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.write("rows.csv", "user_id,item_id\nguest,unknown\n");
    recuse.run("import rows.csv --keep-na");
    let server = recuse.start("serve --no-jobs");
    for placeholder in ["undefined", "null", "Anonymous", "[object Object]"] {
        server.merge(placeholder, "ann").expect_problem(422, "invalid_field", placeholder);
        let rows = [(placeholder, "tea"), ("ann", placeholder), ("guest", "unknown")];
        let rows = rows.map(|(user, item)| json!({"user_id": user, "item_id": item}));
        assert_eq!(server.post("/v1/interactions", &json!({"interactions": rows})).expect(200)["accepted"], 1);
    }
    server.merge("ann", "undefined").expect_problem(422, "invalid_field", "undefined");
    server.put("/v1/users/null/attributes", &json!({"gender": "f"})).expect_problem(422, "invalid_field", "null");
    server.tally();
    assert_eq!(server.items("nobody", ""), ["unknown"]);
}
