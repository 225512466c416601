//! Bad input gets a 4xx that names the cause, and changes nothing.

use serde_json::json;

use crate::support::{Deployment, REQUESTS};

on_both_stores!(bad_input_is_refused_by_name, a_service_without_a_model_says_what_to_do);

const JSON: [(&str, &str); 1] = [("content-type", "application/json")];

fn bad_input_is_refused_by_name(recuse: Deployment) {
    let recuse = recuse.trained();
    let server = recuse.serve();
    let events = server.get("/v1/events").body;

    for (body, code, cause) in [
        (json!({"attribute": "height"}), "unknown_attribute", "no attribute `height`; the attributes are age, gender"),
        (json!({}), "invalid_field", "missing field `attribute`"),
        (json!(["gender"]), "invalid_field", "object"),
        (json!({"attribute": "gender\0"}), "invalid_field", "control character"),
        (json!({"attribute": "gender", "user": ["1"]}), "invalid_field", "unknown field `user`, expected one of"),
        (json!({"attribute": "gender", "users": []}), "invalid_field", "users: expected 1 to"),
        (json!({"attribute": "gender", "users": null}), "invalid_field", "users: invalid type: null"),
        (json!({"attribute": "gender", "users": ["1", ""]}), "invalid_field", "users[1]: the user id is empty"),
        (json!({"attribute": "gender", "users": [1.5]}), "invalid_field", "a string or an integer"),
        (json!({"attribute": "gender", "users": ["a\0"]}), "invalid_field", "control character"),
        (json!({"attribute": "gender", "reason": "\0"}), "invalid_field", "reason"),
        (json!({"attribute": "gender", "method": "magic"}), "invalid_field", "`pau`"),
        (json!({"attribute": "gender", "params": {"steps": 0}}), "invalid_field", "params.steps must be from 1 to"),
        (
            json!({"attribute": "gender", "method": "leace", "params": {"steps": 5}}),
            "invalid_field",
            "no setting of `leace`",
        ),
        (
            json!({"attribute": "gender", "params": {"kernel_weight": 1}}),
            "invalid_field",
            "unknown field `kernel_weight`",
        ),
        (json!({"attribute": "gender", "params": {"lambda": 1}}), "invalid_field", "no setting of `pau`"),
        (json!({"attribute": "gender", "limits": {"max_attack_auc": 60}}), "invalid_field", "from 0.5 to 1"),
        (json!({"attribute": "gender", "until_active": "nothing"}), "invalid_field", "`popular`"),
    ] {
        server.post(REQUESTS, &body).expect_problem(422, code, cause);
    }
    for body in [r#"{"attribute": "gender""#, "", r#"{"attribute": "gender"} and more"#] {
        server.send("POST", REQUESTS, &JSON, body).expect_problem(400, "invalid_json", "line 1");
    }
    server.send("POST", REQUESTS, &[], "{}").expect_problem(415, "unsupported_media_type", "application/json");
    server.send("POST", REQUESTS, &JSON, &" ".repeat((8 << 20) + 1)).expect_problem(
        413,
        "payload_too_large",
        "at most",
    );

    for k in ["0", "-1", "10001", "ten", "1.5", "", "99999999999999999999"] {
        let answer = server.get(&format!("/v1/users/1/recommendations?k={k}"));
        answer.expect_problem(400, "invalid_parameter", "k: expected a whole number from 1 to 10000");
    }
    for (path, status, code, cause) in [
        (
            "/v1/users/1/recommendations?n=5",
            400,
            "invalid_parameter",
            "unknown field `n`, expected one of `user_id`, `preview`, `k`",
        ),
        ("/v1/users/1/recommendations?k=10000&offset=1", 400, "invalid_parameter", "k + offset is at most 10000"),
        ("/v1/users/1/recommendations?calibrate=2", 400, "invalid_parameter", "calibrate: expected 0 to 1"),
        ("/v1/users/1/recommendations?cursor=x", 400, "invalid_parameter", "next_cursor"),
        ("/v1/items/nothing/similar", 404, "not_found", "no such item"),
        ("/v1/models/1/comparison/9", 404, "not_found", "no model version 9"),
        ("/v1/users/%00/recommendations", 400, "invalid_parameter", "control character"),
        ("/v1/users/%FF/recommendations", 400, "invalid_parameter", "UTF-8"),
        ("/v1/users/nobody/embedding", 404, "no_vector", "no vector"),
        ("/v1/unlearning-requests/7", 400, "invalid_parameter", "UUID"),
        ("/v1/unlearning-requests/00000000-0000-0000-0000-000000000000", 404, "not_found", "no unlearning request"),
        ("/v1/unlearning-requests/00000000-0000-0000-0000-000000000000?wait=NaN", 400, "invalid_parameter", "wait"),
        ("/v1/unlearning-requests?status=done", 400, "invalid_parameter", "`withdrawn`"),
        ("/v1/events?cursor=x", 400, "invalid_parameter", "next_cursor"),
        ("/v1/modules/9", 404, "not_found", "no module version 9"),
        ("/v2/anything", 404, "not_found", "/docs"),
    ] {
        server.get(path).expect_problem(status, code, cause);
    }
    let good = json!({"user_id": "1", "item_id": "new"});
    for (path, body, cause) in [
        ("/v1/recommendations", json!({}), "either `users`, or `history`"),
        ("/v1/recommendations", json!({"users": ["1"], "history": ["1"]}), "either `users`, or `history`"),
        ("/v1/recommendations", json!({"users": vec![1; 10_001]}), "users: expected at most 10000"),
        ("/v1/recommendations", json!({"users": vec![1; 101], "k": 10_000}), "at most 1000000 items"),
        ("/v1/recommendations", json!({"users": [1], "k": 0}), "k: expected"),
        ("/v1/interactions", json!({"interactions": []}), "expected 1 to 100000"),
        (
            "/v1/interactions",
            json!({"interactions": [good, {"user_id": "x".repeat(257), "item_id": 1}]}),
            "the limit is 256",
        ),
        (
            "/v1/interactions",
            json!({"interactions": [good, {"user_id": 1, "item_id": 1, "timestamp": "01/02/2024"}]}),
            "[1].timestamp",
        ),
        ("/v1/models", json!({"dp_epsilon": 0}), "from 0.001 to 100"),
        ("/v1/models", json!({"dp_mechanism": "substitution"}), "needs dp_epsilon"),
    ] {
        server.post(path, &body).expect_problem(422, "invalid_field", cause);
    }
    server.put("/v1/items/1", &json!({"title": "\0"})).expect_problem(422, "invalid_field", "no NUL");
    server.put("/v1/users/1/attributes", &json!({"age": "old"})).expect_problem(
        422,
        "invalid_field",
        "must be a number",
    );
    server.delete("/v1/users/nobody").expect_problem(404, "not_found", "no such user");
    server.delete("/v1/models/1").expect_problem(409, "model_in_use", "activate another");
    let wrong_method = server.delete("/v1/events");
    wrong_method.expect_problem(405, "method_not_allowed", "Allow");
    assert_eq!(wrong_method.headers["allow"], "GET,HEAD");

    assert_eq!(server.get("/v1/events").body, events);
    assert_eq!(server.get(REQUESTS).expect(200)["items"], json!([]));
}

fn a_service_without_a_model_says_what_to_do(recuse: Deployment) {
    let server = recuse.serve();
    assert_eq!(
        server.list("1"),
        json!({"user_id": "1", "items": [], "next_cursor": null, "source": "popular", "model_version": null, "erased": []})
    );
    server.post(REQUESTS, &json!({"attribute": "gender"})).expect_problem(409, "no_model", "recuse train");
    assert!(recuse.refuse("train").contains("recuse import"));
    assert!(recuse.refuse("report").contains("check --database-url"));
}
