use crate::support::{Deployment, Kind, Server, operations};

#[test]
fn every_route_takes_exactly_the_keys_it_should() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut command = recuse.command("serve --log debug");
    command.envs([("RECUSE_ADMIN_KEY", "admin-secret"), ("RECUSE_READ_KEY", "read-secret")]);
    let server = Server::start(command);

    for (method, template, operation) in operations() {
        let path = template.replace("{id}", "1").replace("{user}", "1").replace("{version}", "1");
        let refusal = |key: Option<&str>| {
            let header = key.map(|key| ("authorization", key));
            Some(server.send(&method, &path, header.as_slice(), "").status).filter(|status| [401, 403].contains(status))
        };
        let found =
            [None, Some("Bearer admin-secre"), Some("Bearer read-secret"), Some("bearer admin-secret")].map(refusal);
        let (expected, documented_keys) = match template {
            "/healthz" | "/readyz" | "/metrics" | "/openapi.yaml" => ([None; 4], 0),
            "/v1/users/{id}/recommendations" => ([Some(401), Some(401), None, None], 2),
            _ => ([Some(401), Some(401), Some(403), None], 1),
        };
        assert_eq!(found, expected, "{method} {template}");
        assert_eq!(operation["security"].as_array().unwrap().len(), documented_keys, "{method} {template}");
    }
    assert!(server.log().contains("answered") && !server.log().contains("secre"));
}

#[test]
fn keys_that_would_protect_nothing_are_refused_at_the_start() {
    let recuse = Deployment::on(Kind::Sqlite);
    assert!(recuse.refuse("serve --listen 0.0.0.0:0").contains("loopback only"));
    assert!(recuse.refuse("serve --read-key r").contains("set RECUSE_ADMIN_KEY"));
    assert!(recuse.refuse("serve --read-key same --admin-key same").contains("must differ"));
    assert!(recuse.refuse("serve --admin-key=").contains("not empty"));
}
