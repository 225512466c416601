//! Whom a request covers.

use recuse_core::blob::sha256;
use serde_json::{Value, json};

use crate::support::{Deployment, REQUESTS, Server, path_of, present};

on_both_stores!(
    overlapping_requests_cover_a_user_until_the_last_one_goes,
    until_active_serves_the_popular_list_while_no_module_is_in_force,
    an_idempotency_key_files_once_and_never_reactivates,
    an_idempotency_key_is_its_callers_alone,
);

fn found(server: &Server, query: &str) -> Vec<Value> {
    let (mut ids, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = server.get(&format!("{REQUESTS}?limit=1&{query}{cursor}")).expect(200);
        ids.extend(page["items"].as_array().unwrap().iter().map(|request| request["id"].clone()));
        let Some(next) = page["next_cursor"].as_str() else { return ids };
        cursor = format!("&cursor={next}");
    }
}

fn overlapping_requests_cover_a_user_until_the_last_one_goes(recuse: Deployment) {
    let recuse = recuse.with_module();
    let server = recuse.serve();
    let original = server.sample();
    let first =
        server.unlearn(&json!({"attribute": "gender", "method": "leace", "users": [1, "2", "2", "007", "newcomer"]}));
    assert_eq!(first["users"], json!(["007", "1", "2", "newcomer"]));
    let second = server.unlearn(&json!({"attribute": " Gender", "users": ["2", "3"]}));
    assert_eq!(second["module_version"], present(&first["module_version"]));
    assert_eq!(server.sample()[3..], original[3..], "user 7 is not user 007");
    let ids = [present(&first["id"]), present(&second["id"])];
    assert_eq!(found(&server, "user=2"), ids);

    let off = |request: &Value, user: &str| server.delete(&format!("{}/users/{user}", path_of(request)));
    assert_eq!(off(&first, "2").expect(200)["still_covered_by"], json!([second["id"]]));
    assert_eq!(server.erased("2"), ["gender"]);
    assert_eq!(found(&server, "user=2"), ids[1..]);
    for _ in 0..2 {
        assert_eq!(off(&second, "2").expect(200)["still_covered_by"], json!([]));
    }
    assert_eq!(server.bytes("2"), original[1]);
    server.delete(&format!("{}?user=1", path_of(&first))).expect_problem(400, "invalid_parameter", "`user`");
    off(&second, "4").expect_problem(404, "not_found", "does not list");

    assert_eq!(off(&second, "3").expect(200)["status"], "withdrawn", "an empty list never means everyone");
    assert_eq!(server.sample()[1..], original[1..]);
    assert_eq!(found(&server, "status=active&attribute=gender"), ids[..1]);
    assert_eq!(found(&server, "attribute=age"), ids[..0]);

    recuse.write("new.csv", "user_id,item_id\nnewcomer,1\nnewcomer,2\n");
    recuse.run("import new.csv");
    recuse.run("train");
    assert_eq!(server.erased("newcomer"), ["gender"], "a user who was unknown when listed is covered");
    off(&server.unlearn(&json!({"attribute": "gender"})), "1").expect_problem(409, "wrong_scope", "everyone");
}

fn until_active_serves_the_popular_list_while_no_module_is_in_force(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let server = recuse.start("serve --no-jobs");
    let original = server.sample();
    let ask = |user: &str, more: Value| {
        let mut body = json!({"attribute": "gender", "method": "leace", "users": [user]});
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        server.post(REQUESTS, &body).expect(202)
    };
    let doomed = ask("1", json!({"limits": {"min_ndcg_kept": 1}}));
    let twin = ask("nobody", json!({"limits": {"min_ndcg_kept": 1}}));
    let (sound, unprotected) = (ask("2", json!({})), ask("3", json!({"until_active": "unchanged"})));
    for user in ["1", "2"] {
        assert_eq!(server.list(user)["source"], "popular");
        server.embedding(user).expect_problem(409, "erasure_pending", "`gender`");
    }
    assert_eq!(server.sample()[2..], original[2..]);

    let _worker = recuse.start("worker");
    for (request, status) in [(&doomed, "failed"), (&sound, "active"), (&unprotected, "active")] {
        server.await_status(request, status);
    }
    assert_eq!(server.list("1")["source"], "popular", "a failure does not lift the protection");
    assert_eq!(server.erased("2"), ["gender"]);

    assert_eq!(server.get(&path_of(&twin)).expect(200)["status"], "failed");
    assert_eq!(
        server.get(&format!("/v1/jobs/{}", twin["id"].as_str().unwrap())).expect(200)["attempts"],
        0,
        "one fit for both"
    );
    let held = |user| server.get(&format!("/v1/report?user={user}")).expect(200)["requests"][0]["popular_list"].take();
    assert_eq!(held("1"), json!({"from": present(&doomed["created_at"]), "until": null}));
    assert_eq!(present(&held("2")["until"]), server.get(&path_of(&sound)).expect(200)["activated_at"]);

    let everyone = server.unlearn(&json!({"attribute": "gender"}));
    assert_eq!(server.erased("1"), ["gender"]);
    server.withdraw(&everyone);
    assert_eq!(server.list("1")["source"], "popular");
    server.withdraw(&doomed);
    assert_eq!(server.bytes("1"), original[0]);
}

fn an_idempotency_key_files_once_and_never_reactivates(recuse: Deployment) {
    let recuse = recuse.unaudited();
    let servers = [recuse.serve(), recuse.serve()];
    let headers = [("content-type", "application/json"), ("idempotency-key", "ticket-7")];
    let send = |server: &Server, body| server.send("POST", &format!("{REQUESTS}?wait=200"), &headers, body);
    let body = r#"{"attribute": "gender", "method": "leace", "users": ["1"]}"#;
    let [first, second] = std::thread::scope(|scope| {
        servers
            .each_ref()
            .map(|server| scope.spawn(|| send(server, body).expect(201)))
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(second["id"], present(&first["id"]));
    assert_eq!(first["status"], "active");

    let server = &servers[0];
    server.withdraw(&first);
    let replayed = send(server, r#"{"users": [1], "method": "leace", "attribute": "gender"}"#).expect(201);
    assert_eq!((&replayed["id"], &replayed["status"]), (&first["id"], &json!("withdrawn")));
    assert!(server.erased("1").is_empty());
    send(server, r#"{"attribute": "gender"}"#).expect_problem(422, "idempotency_mismatch", "another body");
    assert_eq!(found(server, "").len(), 1);
}

fn an_idempotency_key_is_its_callers_alone(recuse: Deployment) {
    let recuse = recuse.with_module();
    let [shop, app] = ["shop", "app"].map(|name| recuse.run(&format!("keys create {name} --role admin")));
    let server = recuse.start("serve --no-jobs");
    let send = |key: &str, path: &str, body: Value| {
        let bearer = format!("Bearer {}", key.trim());
        let headers = [("content-type", "application/json"), ("idempotency-key", "1"), ("authorization", &bearer)];
        server.send("POST", path, &headers, &body.to_string())
    };
    let click = |key, item| send(key, "/v1/interactions", json!({"interactions": [{"user_id": "a", "item_id": item}]}));
    assert_eq!([click(&shop, 1).status, click(&app, 2).status, click(&app, 3).status], [200, 200, 422]);

    let file =
        |key, user| send(key, REQUESTS, json!({"attribute": "gender", "users": [user]})).expect(202)["id"].clone();
    let first = file(&shop, 1);
    assert!(file(&shop, 1) == first && file(&app, 1) != first);

    // As an earlier release stored it.
    recuse.execute("UPDATE requests SET idempotency_key = NULL");
    let (unscoped, id) = (sha256(b"1"), first.as_str().unwrap());
    recuse.execute(&format!("UPDATE requests SET idempotency_key = '{unscoped}' WHERE id = '{id}'"));
    assert!(file(&shop, 1) == first && file(&app, 2) != first);
}
