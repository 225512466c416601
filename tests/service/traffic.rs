//! Clicks, imports and new models under way, and what must not wait for them.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};
use tch::Tensor;

use crate::support::{Deployment, Kind, PATIENCE, Server, present};

on_both_stores!(clicks_that_arrive_together_share_commits_and_stay_out_of_the_log);

fn revision(server: &Server) -> i64 {
    server.get("/v1/users/1/recommendations").headers["recuse-revision"].to_str().unwrap().parse().unwrap()
}

fn clicks_that_arrive_together_share_commits_and_stay_out_of_the_log(recuse: Deployment) {
    const CLIENTS: usize = 16;
    const CLICKS: usize = 10;
    let server = recuse.start("serve --no-jobs");
    std::thread::scope(|scope| {
        for client in 0..CLIENTS {
            let server = &server;
            scope.spawn(move || (0..CLICKS).for_each(|item| server.interact(&client.to_string(), &[item.to_string()])));
        }
    });

    let commits = recuse.texts("SELECT digest FROM clicks WHERE call = 0").len();
    assert!((CLICKS..=CLIENTS * CLICKS / 2).contains(&commits), "{commits} commits");
    assert_eq!(revision(&server), 0);
    server.tally();
    let popular = recuse.serve().list("nobody");
    assert_eq!(popular["items"].as_array().unwrap().iter().map(|item| &item["score"]).collect_vec(), [1.0; CLICKS]);
    assert_eq!(server.get("/v1/events").expect(200)["items"], json!([]));
}

/// Returns once the server has been sent the whole call.
fn start_put(server: &Server, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = "Host: localhost\r\nConnection: close\r\nContent-Type: application/json\r\nContent-Length: 2";
    write!(stream, "PUT {path} HTTP/1.1\r\n{head}\r\n\r\n{{}}").unwrap();
    stream
}

#[test]
fn objections_and_clicks_do_not_wait_for_an_import_and_an_export_still_finds_what_that_changed() {
    let recuse = Deployment::on(Kind::Postgres).with_module();
    let server = recuse.serve();
    recuse.write("more.csv", "user_id,item_id\nnewcomer,1\n");

    // The import gets as far as writing its users, with the lock on the data in hand.
    let obstacle = recuse.hold("LOCK TABLE users IN SHARE MODE");
    let mut import = recuse.command("import more.csv").stdout(std::process::Stdio::null()).spawn().unwrap();
    obstacle.await_waiters(1);
    let request = server.unlearn(&json!({"attribute": "gender", "users": ["1"]}));
    assert_eq!(server.erased("1"), ["gender"]);
    server.unlearn(&json!({"attribute": "age", "users": ["2"], "method": "leace"}));
    server.withdraw(&request);
    let clicked = server.items("1", "").swap_remove(0);
    ["1", "passer-by"].into_iter().for_each(|user| server.interact(user, &[&clicked]));
    assert!(!server.items("1", "").contains(&clicked), "a click does not wait either, and counts at once");
    let guest = server.bytes("passer-by");
    let since = present(&recuse.json("export --user-vectors all.csv")["revision"]);

    drop(obstacle);
    assert!(import.wait().unwrap().success());
    assert_eq!(server.list("newcomer")["source"], "model");
    assert_eq!([server.bytes("passer-by"), recuse.serve().bytes("passer-by")], [guest.clone(), guest]);
    server.delete(&format!("/v1/users/1/interactions/{clicked}")).expect(200);
    assert_eq!(server.items("1", "")[0], clicked);
    recuse.run(&format!("export --user-vectors changed.csv --since {since}"));
    assert!(recuse.read("changed.csv").contains("\nnewcomer,"));
}

#[test]
fn writes_whose_clients_hung_up_take_one_connection_between_them() {
    let recuse = Deployment::on(Kind::Postgres);
    let server = recuse.serve();
    let obstacle = recuse.hold("SELECT name FROM locks WHERE name = 'data' FOR UPDATE");
    for _ in 0..20 {
        let stream = start_put(&server, "/v1/items/abandoned");
        obstacle.await_waiters(1);
        drop(stream);
        server.get("/v1/events").expect(200);
    }
    assert_eq!(obstacle.waiters(), 1);
}

#[test]
fn a_large_model_is_loaded_aside_while_the_old_one_answers() {
    let recuse = Deployment::on(Kind::Sqlite);
    recuse.write(
        "events.csv",
        format!("user_id,item_id\n{}", (0..9000).map(|item| format!("{},{item}\n", item % 2)).join("")),
    );
    recuse.run("import events.csv");
    let import = |dim: i64| {
        for (name, rows) in [("users", 2), ("items", 9000)] {
            Tensor::ones([rows, dim], tch::kind::FLOAT_CPU).write_npy(recuse.path(&format!("{name}.npy"))).unwrap();
            recuse.write(&format!("{name}.ids.txt"), (0..rows).join("\n"));
        }
        recuse.run("import-model --user-vectors users.npy --item-vectors items.npy");
    };
    import(2);
    let server = recuse.serve();
    let old = server.list("0");

    import(512);
    assert_eq!(server.list("0"), old);
    let deadline = Instant::now() + PATIENCE;
    let answers = std::iter::repeat_with(|| server.list("0")).take_while(|_| Instant::now() < deadline);
    let new: Option<Value> = answers.into_iter().find(|list| *list != old);
    assert_eq!(new.map(|list| list["model_version"].clone()), Some(json!(2)));
    assert_eq!(server.bytes("0"), recuse.serve().bytes("0"));
}

#[test]
fn more_silent_connections_than_there_are_files_do_not_stop_the_server() {
    let recuse = Deployment::on(Kind::Sqlite);
    let limited = |limits: &str| {
        let mut command = Command::new("sh");
        let line = format!("ulimit {limits} && exec \"$0\" serve --idle-timeout 1");
        command.args(["-c", &line, env!("CARGO_BIN_EXE_recuse")]).env("DATABASE_URL", &recuse.url);
        Server::spawn(command)
    };

    let server = limited("-n 128");
    let mut silent =
        (0..140).map(|_| TcpStream::connect(server.url.trim_start_matches("http://")).unwrap()).collect_vec();
    silent[0].write_all(b"GET /healthz HTTP/1.1\r\nHo").unwrap();
    server.get("/v1/events").expect(200);
    for mut stream in silent {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.read_to_end(&mut Vec::new()).unwrap();
    }

    let mut server = limited("-Sn 128");
    server.get("/healthz").expect(200);
    let limits = std::fs::read_to_string(format!("/proc/{}/limits", server.process_id())).unwrap();
    let files = limits.lines().find_map(|line| line.strip_prefix("Max open files")).unwrap();
    assert!(files.split_whitespace().take(2).all_equal(), "{files}");
}
