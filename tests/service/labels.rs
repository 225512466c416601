//! The labels that fits rest on: whose count, and what is said when too few are left.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, path_of, present};

fn labelled_users(recuse: &Deployment) -> Vec<String> {
    recuse.read("data/users.csv").lines().skip(1).map(|line| line.split(',').next().unwrap().into()).collect()
}

#[test]
fn people_whose_profiling_is_off_play_no_part_in_a_fit_or_an_audit() {
    let outcomes = [(false, "f"), (false, "m"), (true, "m")].map(|(is_profiled, label)| {
        let recuse = Deployment::on(Kind::Sqlite).trained();
        let server = recuse.serve();
        for user in 1..=12 {
            server.put(&format!("/v1/users/{user}/attributes"), &json!({"gender": label})).expect(200);
            server.put(&format!("/v1/users/{user}/profiling"), &json!({"enabled": is_profiled})).expect(200);
        }
        let version = server.replace(&json!({"attribute": "gender", "method": "leace"}));
        let module = server.get(&format!("/v1/modules/{version}")).expect(200);
        [present(&module["checksum"]), present(&module["audit"])]
    });
    assert_eq!(outcomes[0], outcomes[1]);
    let users =
        |[_, audit]: &[Value; 2]| ["fit_users", "audit_users"].map(|side| audit["samples"][side].as_u64().unwrap());
    assert_eq!([&outcomes[1], &outcomes[2]].map(|outcome| users(outcome).iter().sum::<u64>()), [1188, 1200]);
    assert_ne!(outcomes[1][0], outcomes[2][0]);
}

#[test]
fn the_call_that_leaves_too_few_labels_says_so_and_so_does_the_request() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "gender"}));
    let users = labelled_users(&recuse);
    let set_all = |users: &[String], label: Value| {
        let rows = users.iter().map(|user| json!({"user_id": user, "attributes": {"gender": label}})).collect_vec();
        server.post("/v1/users", &json!({"users": rows})).expect(200)
    };
    let is_warned = |answer: Value| {
        let warnings = present(&answer["warnings"]).to_string();
        warnings.contains("`gender` has") && warnings.contains("no new model can go live")
    };
    let request_is_warned = || is_warned(server.get(&path_of(&request)).expect(200));

    assert!(!is_warned(set_all(&users[100..], Value::Null)) && !request_is_warned());
    let [first, second] = [0, 1].map(|place| format!("/v1/users/{}", users[place]));
    assert!(is_warned(server.put(&format!("{first}/attributes"), &json!({"gender": null})).expect(200)));
    assert!(request_is_warned());
    assert!(!is_warned(set_all(&users[..1], "f".into())) && !request_is_warned());

    assert!(is_warned(server.put(&format!("{first}/profiling"), &json!({"enabled": false})).expect(200)));
    assert!(!is_warned(server.put(&format!("{first}/profiling"), &json!({"enabled": true})).expect(200)));
    assert!(is_warned(server.delete(&second).expect(200)));
    assert!(is_warned(set_all(&users[2..], Value::Null)) && request_is_warned());
    assert_eq!(server.erased(&users[2]), ["gender"]);
}
