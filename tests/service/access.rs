use serde_json::json;

use crate::support::{Answer, Deployment, Kind, Server, item_ids, operations};

const ROLES: [&str; 7] = ["read", "serve", "erase", "data", "officer", "auditor", "admin"];

/// Besides `admin`, which opens all. `None` for a route that needs no key.
fn roles_for(method: &str, template: &str) -> Option<&'static [&'static str]> {
    Some(match (method, template.strip_prefix("/v1/")?) {
        (_, "caller") => &ROLES,
        (_, "users/{id}/recommendations" | "recommendations" | "pages" | "items/{id}/similar" | "popular") => {
            &["read", "serve", "erase"]
        }
        (_, "interactions" | "users/{id}/merge") => &["serve", "erase", "data"],
        (_, "items" | "items/{id}" | "users") => &["data"],
        (_, "users/{id}/attributes") => &["data", "officer"],
        (_, "users/{id}/embedding") => &["read", "erase"],
        (_, "erase") => &["erase"],
        (_, "keys") => &[],
        (_, "users/{id}/interactions/{item}" | "users/{id}/ids/{other}" | "deletions/{receipt}/models") => &["officer"],
        ("POST", "audits") => &["officer"],
        ("GET", _) => &["officer", "auditor"],
        (_, "users/{id}" | "users/{id}/profiling" | "objections/{source}" | "user-lookups") => &["officer"],
        (_, route) if route.starts_with("unlearning-requests") => &["officer"],
        _ => &[],
    })
}

pub fn with_key(server: &Server, key: &str, method: &str, path: &str, body: &str) -> Answer {
    server.send(
        method,
        path,
        &[("authorization", &format!("bearer {}", key.trim())), ("content-type", "application/json")],
        body,
    )
}

#[test]
fn every_route_takes_exactly_the_roles_it_should() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut keys = ROLES.map(|role| (recuse.run(&format!("keys create for-{role} --role {role}")), role)).to_vec();
    keys.extend([("admin-secret".into(), "admin"), ("serve-secret".into(), "serve"), ("read-secret".into(), "read")]);
    let mut command = recuse.command("serve --log debug");
    command.envs([
        ("RECUSE_ADMIN_KEY", "admin-secret"),
        ("RECUSE_SERVE_KEY", "serve-secret"),
        ("RECUSE_READ_KEY", "read-secret"),
    ]);
    let server = Server::spawn(command);

    for (method, template, operation) in operations() {
        let path = template
            .split('/')
            .map(|part| if part.starts_with('{') { "1" } else { part })
            .collect::<Vec<_>>()
            .join("/");
        let refusal = |answer: Answer| Some(answer.status).filter(|status| [401, 403].contains(status));
        let roles = roles_for(&method, template);
        assert_eq!(refusal(server.send(&method, &path, &[], "")), roles.map(|_| 401), "{method} {template}");
        for wrong in ["admin-secre", "recuse_secre"] {
            assert_eq!(
                refusal(with_key(&server, wrong, &method, &path, "")),
                roles.map(|_| 401),
                "{method} {template}"
            );
        }
        for (key, role) in &keys {
            let opens = roles.is_none_or(|roles| *role == "admin" || roles.contains(role));
            assert_eq!(
                refusal(with_key(&server, key, &method, &path, "")),
                (!opens).then_some(403),
                "{role}: {method} {template}"
            );
            let is_documented = operation["security"].as_array().unwrap().contains(&json!({"named_key": [role]}));
            assert_eq!(is_documented, opens && roles.is_some(), "{role}: {method} {template}");
        }
        assert!(operation["description"].as_str().unwrap().contains("curl "), "{method} {template} has no example");
    }
    let stored = [server.log(), recuse.dump(), recuse.run("keys list")].concat();
    assert!(stored.contains("answered") && stored.contains("for-erase"));
    assert!(
        !stored.contains("secre ")
            && !stored.contains("-secre")
            && keys.iter().all(|(key, _)| !stored.contains(key.trim()))
    );
}

#[test]
fn a_key_is_named_in_the_log_closes_an_open_service_and_ends_at_once_on_every_replica() {
    let recuse = Deployment::on(Kind::Postgres);
    let replicas = [recuse.serve(), recuse.serve()];
    let reads = [("GET", "/v1/users/1/recommendations"), ("GET", "/v1/events"), ("DELETE", "/v1/users/nobody")];
    let statuses = |key: &str| {
        replicas.each_ref().map(|replica| reads.map(|(method, path)| with_key(replica, key, method, path, "").status))
    };
    assert_eq!(statuses(""), [[200, 200, 404]; 2]);

    let key = recuse.run("keys create office --role admin");
    assert_eq!([statuses(""), statuses(&key)], [[[401; 3]; 2], [[200, 200, 404]; 2]]);
    assert!(recuse.refuse("keys create office --role serve").contains("already"));
    let switched = with_key(&replicas[0], &key, "PUT", "/v1/users/1/profiling", r#"{"enabled": false}"#).expect(200);
    assert_eq!(switched["request"]["requested_by"], "key:office");
    assert!(recuse.run("report --user 1").contains("by key:office"));

    recuse.run("keys revoke office");
    assert_eq!([statuses(&key), statuses("")], [[[401; 3]; 2]; 2]);
    recuse.run("verify");
}

#[test]
fn a_click_is_refused_and_not_stored_from_the_moment_that_its_key_is_revoked_or_one_is_needed() {
    for kind in [Kind::Sqlite, Kind::Postgres] {
        let recuse = Deployment::on(kind);
        // Without jobs, nothing but the clicks tells a replica of a change to the keys.
        let replicas = [(); 2].map(|()| recuse.start("serve --no-jobs"));
        let send =
            |replica: &Server, key: &str, body: &str| with_key(replica, key, "POST", "/v1/interactions", body).status;
        let click = |key: &str, user: &str| {
            send(&replicas[0], key, &json!({"interactions": [{"user_id": user, "item_id": "1"}]}).to_string())
        };
        assert_eq!(click("", "while-open"), 200);

        let key = recuse.run("keys create shop --role serve");
        assert_eq!([click("", "without-key"), click(&key, "with-key")], [401, 200]);
        assert_eq!(send(&replicas[1], &key, "{}"), 422);

        recuse.run("keys revoke shop");
        assert_eq!([click(&key, "once-revoked"), send(&replicas[1], &key, "{}")], [401, 401]);
        let stored = recuse.dump();
        let is_stored = ["while-open", "without-key", "with-key", "once-revoked"].map(|user| stored.contains(user));
        assert_eq!(is_stored, [true, false, true, false]);
    }
}

#[test]
fn a_max_depth_closes_every_way_further_down_a_list() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let key = recuse.run("keys create shop --role serve --max-depth 6");
    let server = recuse.serve();
    let get = |query: &str| with_key(&server, &key, "GET", &format!("/v1/users/1/recommendations?{query}"), "");

    let first = get("k=4").expect(200);
    let cursor = first["next_cursor"].as_str().unwrap();
    let second = get(&format!("k=2&cursor={cursor}")).expect(200);
    assert_eq!([item_ids(&first), item_ids(&second)].concat(), item_ids(&get("").expect(200)));
    assert!(second["next_cursor"].is_null());

    for query in [
        "k=7",
        "k=1&offset=6",
        &format!("k=3&cursor={cursor}"),
        "allow=1",
        "category=drama",
        "where=category=drama",
        "days=3",
        "include_seen=true",
        "calibrate=0.5",
    ] {
        get(query).expect_problem(403, "forbidden", "only the top 6");
    }
    for option in [r#""k": 7"#, r#""allow": []"#, r#""category": "drama""#, r#""include_seen": true"#] {
        let answer = with_key(&server, &key, "POST", "/v1/recommendations", &format!(r#"{{"users": [1], {option}}}"#));
        answer.expect_problem(403, "forbidden", "only the top 6");
    }

    let top = item_ids(&get("").expect(200));
    let rest = get(&format!("exclude={},{}", top[0], top[3])).expect(200);
    assert_eq!(item_ids(&rest), [&top[1..3], &top[4..]].concat(), "no seventh item moves up");
    let dislike = json!({"interactions": [{"user_id": "1", "item_id": top[0], "liked": false}]});
    with_key(&server, &key, "POST", "/v1/interactions", &dislike.to_string()).expect_problem(
        403,
        "forbidden",
        "only the top 6",
    );

    let back_end = recuse.run("keys create back-end --role serve");
    let session = |user: &str| {
        let body = format!(r#"{{"history": [1, 2, 3], "k": 6, "user_id": "{user}"}}"#);
        item_ids(&with_key(&server, &key, "POST", "/v1/recommendations", &body).expect(200)["results"][0])
    };
    let top = session("nobody");
    let click = json!({"interactions": [{"user_id": "reader", "item_id": top[0]}]});
    with_key(&server, &back_end, "POST", "/v1/interactions", &click.to_string()).expect(200);
    assert_eq!(session("reader"), top, "a session's list does not show what its user has seen");
}

#[test]
fn keys_that_would_protect_nothing_are_refused_at_the_start() {
    let recuse = Deployment::on(Kind::Sqlite);
    assert!(recuse.refuse("serve --listen 0.0.0.0:0").contains("loopback only"));
    assert!(recuse.refuse("serve --read-key r").contains("set RECUSE_ADMIN_KEY"));
    assert!(recuse.refuse("serve --read-key same --admin-key same").contains("must differ"));
    assert!(recuse.refuse("serve --admin-key=").contains("not empty"));
}

#[test]
fn without_a_key_other_sites_and_other_host_names_are_refused() {
    let recuse = Deployment::on(Kind::Sqlite);
    let (open, keyed) = (recuse.serve(), recuse.start("serve --admin-key key"));
    for (header, status) in [
        (("host", "localhost:8080"), 200),
        (("host", "[::1]:8080"), 200),
        (("origin", open.url.as_str()), 200),
        (("sec-fetch-site", "same-origin"), 200),
        (("host", "rebound.example"), 403),
        (("host", "localhost.rebound.example:8080"), 403),
        (("origin", "https://other.example"), 403),
        (("origin", "http://127.0.0.1:1"), 403),
        (("origin", "null"), 403),
        (("sec-fetch-site", "cross-site"), 403),
    ] {
        assert_eq!(open.send("GET", "/v1/events", &[header], "").status, status, "{header:?}");
        assert_eq!(keyed.send("GET", "/v1/events", &[header, ("authorization", "Bearer key")], "").status, 200);
    }
}

#[test]
fn postgresql_is_reached_over_tls_and_its_certificate_is_checked() {
    let (recuse, authority) = (Deployment::on(Kind::Postgres), std::env::var("RECUSE_TEST_POSTGRES_CA").unwrap());
    let line = format!("serve --database-url {}?sslmode=verify-full", recuse.url);
    assert!(recuse.refuse(&line).contains("certificate"));
    let server = recuse.spawn(&format!("{line}&sslrootcert={authority}"));
    server.interact("ann", &["tea"]);
    server.tally();
    assert_eq!(server.items("bo", ""), ["tea"]);
}
