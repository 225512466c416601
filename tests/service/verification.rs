//! `recuse verify`, after changes that went past the service.

use serde_json::json;

use crate::support::{Deployment, path_of};

on_both_stores!(each_change_to_the_log_or_the_records_shows);

fn each_change_to_the_log_or_the_records_shows(recuse: Deployment) {
    let recuse = recuse.with_module();
    let head = || recuse.json("report")["log_head"].as_str().unwrap().to_owned();
    let first_head = head();
    let server = recuse.serve();
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["1", "2", "3"], "reason": "a letter"}));
    server.delete(&format!("{}/users/2", path_of(&request))).expect(200);
    server.delete("/v1/users/3").expect(200);
    drop(server);
    recuse.run("keys create old --role auditor");
    recuse.run("keys revoke old");
    let last_head = head();
    assert!(recuse.run(&format!("verify --head {first_head}")).contains(&last_head));
    assert!(recuse.refuse(&format!("verify --head {}", "0".repeat(64))).contains("never had that head"));

    let swap = "UPDATE events SET number = -number WHERE number IN (2, 3); UPDATE events SET number = 5 + number WHERE number < 0";
    for (tampering, said) in [
        ("UPDATE events SET actor = 'key:other' WHERE number = 2", "event 2 does not match its hash"),
        ("DELETE FROM events WHERE number = 2", "event 2 is missing"),
        ("DELETE FROM events WHERE kind = 'key_revoked'", "the log ends at event 9, and 10 were written"),
        (swap, "event 2 does not match its hash"),
        ("UPDATE requests SET activated_at = activated_at - 2592000000000", "differs from the log in its activation"),
        ("UPDATE requests SET status = 'withdrawn'", "differs from the log in its status"),
        ("UPDATE requests SET changed_revision = 0", "replicas may pass it over"),
        ("DELETE FROM deleted_users", "is not among the deleted"),
        ("UPDATE requests SET reason = 'a call'", "(request_received) is about has changed"),
        ("DELETE FROM coverage WHERE user_id = '1'", "(request_received) is about has changed"),
        ("UPDATE coverage SET removed_revision = 1 WHERE user_id = '1'", "taken off request"),
        ("UPDATE coverage SET user_id = '9' WHERE user_id = '1'", "names another user"),
        ("UPDATE modules SET audit = replace(audit, '0.', '0.0')", "has changed since: module 1"),
        ("DELETE FROM blob_chunks WHERE blob IN (SELECT blob FROM modules)", "module 1: "),
        ("UPDATE access_keys SET revoked_at = NULL", "is revoked in the log"),
    ] {
        let copy = recuse.copy();
        copy.execute(tampering);
        let refusal = copy.refuse("verify");
        assert!(refusal.contains(said), "{tampering}: {refusal}");
    }

    let backdated = recuse.copy();
    backdated.execute("UPDATE coverage SET received_at = 0");
    assert!(backdated.run("report --user 1").contains("do not rely on this report"));

    let backdated = recuse.copy();
    backdated.execute("UPDATE requests SET created_at = created_at - 1; UPDATE events SET at = at - 1 WHERE kind = 'request_received'");
    assert!(backdated.refuse("verify").contains("event 5 does not match its hash"));
    assert!(
        backdated.run("report").contains("do not rely on this report") && !recuse.run("report").contains("do not rely")
    );
}
