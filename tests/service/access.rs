use crate::support::{Deployment, Kind, Server, operations};

#[test]
fn every_route_takes_exactly_the_keys_it_should() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut command = recuse.command("serve --log debug");
    command.envs([("RECUSE_ADMIN_KEY", "admin-secret"), ("RECUSE_READ_KEY", "read-secret")]);
    let server = Server::start(command);

    for (method, template, operation) in operations() {
        let path = template
            .replace("{id}", "1")
            .replace("{user}", "1")
            .replace("{item}", "1")
            .replace("{version}", "1")
            .replace("{other}", "1");
        let refusal = |key: Option<&str>| {
            let header = key.map(|key| ("authorization", key));
            Some(server.send(&method, &path, header.as_slice(), "").status).filter(|status| [401, 403].contains(status))
        };
        let found =
            [None, Some("Bearer admin-secre"), Some("Bearer read-secret"), Some("bearer admin-secret")].map(refusal);
        let (expected, documented_keys) = match template {
            "/healthz" | "/readyz" | "/metrics" | "/openapi.yaml" => ([None; 4], 0),
            "/v1/users/{id}/recommendations"
            | "/v1/recommendations"
            | "/v1/items/{id}/similar"
            | "/v1/interactions" => ([Some(401), Some(401), None, None], 2),
            _ => ([Some(401), Some(401), Some(403), None], 1),
        };
        assert!(operation["description"].as_str().unwrap().contains("curl "), "{method} {template} has no example");
        assert_eq!(found, expected, "{method} {template}");
        assert_eq!(operation["security"].as_array().unwrap().len(), documented_keys, "{method} {template}");
    }
    assert!(server.log().contains("answered") && !server.log().contains("-secre"));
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
    let server = recuse.start(&format!("{line}&sslrootcert={authority}"));
    server.interact("ann", &["tea"]);
    assert_eq!(server.items("bo", ""), ["tea"]);
}
