//! Merging a visitor into a user.

use serde_json::json;

use crate::support::{Deployment, REQUESTS, Server, path_of};

on_both_stores!(a_merge_joins_the_histories_and_carries_every_objection);

fn merge(server: &Server, visitor: &str, user: &str) -> serde_json::Value {
    server.post(&format!("/v1/users/{user}/merge"), &json!({"from": visitor})).expect(200)["moved"].clone()
}

fn a_merge_joins_the_histories_and_carries_every_objection(recuse: Deployment) {
    let recuse = recuse.with_module();
    let (server, other) = (recuse.serve(), recuse.start("serve --no-jobs"));
    for (user, item) in [("planted-phone", "1"), ("planted-ann", "2"), ("planted-laptop", "3")] {
        server.interact(user, &[item]);
        server.interact("twin", &[item]);
    }
    server.put("/v1/users/planted-phone/attributes", &json!({"gender": "f"})).expect(200);
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["planted-phone", "9"]}));
    assert!(other.erased("planted-ann").is_empty());

    assert_eq!(
        [merge(&server, "planted-phone", "planted-laptop"), merge(&server, "planted-laptop", "planted-ann")],
        [1, 2]
    );
    assert_eq!(merge(&server, "planted-laptop", "planted-ann"), 0);
    assert_eq!([other.erased("planted-ann"), recuse.serve().erased("planted-ann")], [["gender"]; 2]);
    assert_eq!([other.left_out("planted-ann"), other.left_out("planted-phone")], [other.left_out("twin"), [].into()]);
    assert_eq!(server.get(&format!("{REQUESTS}?user=planted-ann")).expect(200)["items"][0]["id"], request["id"]);
    let held = recuse.json("users disclose planted-ann");
    assert_eq!(
        [&held["attributes"], &held["other_ids"]],
        [&json!({"gender": "f"}), &json!(["planted-phone", "planted-laptop"])]
    );

    server.delete(&format!("{}/users/planted-ann", path_of(&request))).expect(200);
    assert_eq!(other.vector("planted-ann"), other.vector("twin"));

    server.put("/v1/users/planted-laptop/profiling", &json!({"enabled": false})).expect(200);
    assert_eq!(other.list("planted-ann")["source"], "popular", "an objection that comes later counts too");
    server.put("/v1/users/planted-ann/profiling", &json!({"enabled": true})).expect(200);
    assert_eq!(other.list("planted-ann")["source"], "model");

    server.delete("/v1/users/planted-ann").expect(200);
    recuse.run("verify");
    drop((server, other));
    assert!(!recuse.dump().contains("planted-"));
    recuse.execute("DELETE FROM merges");
    assert!(recuse.refuse("verify").contains("users_merged"));
}
