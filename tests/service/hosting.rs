//! A PostgreSQL that is somebody else's: shared, locked down, full, or on another clock. And a container's signals.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::{Deployment, Kind, REQUESTS, Server};

#[test]
fn a_schema_shares_a_database_and_a_role_that_may_create_nothing_serves_from_it() {
    let recuse = Deployment::on(Kind::Postgres);
    recuse.execute("CREATE TABLE users (name TEXT); INSERT INTO users VALUES ('theirs')");
    assert!(recuse.refuse("migrate").contains("a --schema of its own"));
    assert!(!recuse.dump().contains("_sqlx_migrations"), "the failure left nothing behind");

    let (login, address) = recuse.url.split_once('@').unwrap();
    let role = format!("serves_{}", address.rsplit('/').next().unwrap());
    recuse.execute(&format!("CREATE ROLE {role} LOGIN PASSWORD 'secret'"));
    let serve =
        format!("serve --schema ours --database-url {}://{role}:secret@{address}", login.split_once("://").unwrap().0);
    assert!(recuse.refuse(&serve).contains("run `recuse migrate`"));

    recuse.run("migrate --schema ours");
    recuse.execute(&format!(
        "GRANT USAGE ON SCHEMA ours TO {role}; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ours TO {role}"
    ));
    let server = recuse.start(&serve);
    server.interact("ann", &["tea"]);
    server.tally();
    assert_eq!(server.items("bo", ""), ["tea"]);
    assert!(recuse.dump().contains("theirs"));
}

#[test]
fn a_full_disk_shows_in_a_metric() {
    let recuse = Deployment::on(Kind::Postgres);
    let server = recuse.spawn("serve");
    recuse.execute(
        "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER no_room BEFORE INSERT ON items EXECUTE FUNCTION no_room()",
    );
    let counts = |count: u8| server.get("/metrics").body.contains(&format!("recuse_storage_failures_total {count}\n"));
    assert!(counts(0));
    server.put("/v1/items/tea", &json!({})).expect_problem(503, "unavailable", "disk_full");
    assert!(counts(1));
}

#[test]
fn a_lease_runs_by_the_databases_clock() {
    let recuse = Deployment::on(Kind::Postgres).unaudited();
    // A lease that ends in 2100 by this host's clock is long over by the database's.
    recuse.execute(&format!(
        "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql AS $$ SELECT now() + interval '200 years' $$;
        ALTER DATABASE {} SET search_path = public, pg_catalog",
        recuse.url.rsplit('/').next().unwrap()
    ));
    let server = recuse.start("serve --no-jobs");
    let request = server.post(REQUESTS, &json!({"attribute": "gender", "method": "leace"})).expect(202);
    assert_eq!(server.metric("recuse_abandoned_jobs"), 0.0);
    recuse.execute("UPDATE jobs SET status = 'running', lease = 'lost', lease_until = 4102444800000000");

    assert_eq!(server.metric("recuse_abandoned_jobs"), 1.0);
    let _worker = recuse.start("worker");
    server.await_status(&request, "active");
}

#[test]
fn an_import_handles_sigterm_itself_as_the_first_process_of_a_container_must() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut import = recuse.command("import /dev/stdin").stdin(Stdio::piped()).spawn().unwrap();
    // More than a pipe holds, so the import is reading by the time that this returns.
    let rows = format!("user_id,item_id\n{}", "ann,tea\n".repeat(100_000));
    import.stdin.as_mut().unwrap().write_all(rows.as_bytes()).unwrap();

    let _unfinished = import.stdin.take();
    Server::signal(import.id());
    assert_eq!(import.wait().unwrap().code(), Some(143), "a process that the default action ends has no code");
    assert!(recuse.serve().items("bo", "").is_empty());
}

#[test]
fn a_blank_read_key_is_none() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.start("serve --admin-key key --read-key=");
    let answer = server.send("GET", "/v1/users/1/recommendations", &[("authorization", "Bearer ")], "");
    assert_eq!(answer.status, 401);
}

#[test]
fn first_starts_may_come_together_whatever_the_default_isolation() {
    let recuse = Deployment::on(Kind::Postgres);
    let name = recuse.url.rsplit('/').next().unwrap();
    recuse.execute(&format!("ALTER DATABASE {name} SET default_transaction_isolation = serializable"));
    let migration_lock = recuse.hold(&format!("SELECT pg_advisory_xact_lock({})", 0x7265_6375_7365_i64));
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| recuse.run("migrate"));
        }
        migration_lock.await_waiters(3);
        drop(migration_lock);
    });
}
