//! More work than a replica takes, and the end of its work.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, PATIENCE, REQUESTS, Server, item_ids, present};

const BODY: &str = r#"{"interactions": [{"user_id": "ann", "item_id": "tea"}]}"#;

/// Returns once the server has the request in hand, and waits for its body.
fn unfinished_post(server: &Server) -> TcpStream {
    let mut stream = TcpStream::connect(server.url.trim_start_matches("http://")).unwrap();
    let head = "POST /v1/interactions HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nExpect: 100-continue\r\n";
    write!(stream, "{head}Content-Type: application/json\r\nContent-Length: {}\r\n\r\n", BODY.len()).unwrap();
    let mut go_on = [0; 25];
    stream.read_exact(&mut go_on).unwrap();
    assert_eq!(&go_on, b"HTTP/1.1 100 Continue\r\n\r\n");
    stream
}

fn finish(mut stream: TcpStream) {
    let mut answer = String::new();
    stream.write_all(BODY.as_bytes()).and_then(|()| stream.read_to_string(&mut answer)).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
}

#[test]
fn a_full_replica_refuses_with_retry_after_and_still_answers_its_probes_and_objections() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.start("serve --max-in-flight 2");
    let slow = unfinished_post(&server);
    assert!(server.items("bo", "").is_empty(), "half of the room is kept for lists");
    let refused = server.get("/v1/events");
    refused.expect_problem(429, "overloaded", "--max-in-flight");
    assert!(refused.headers.contains_key("retry-after") && server.get("/readyz").status == 200);
    server.post(REQUESTS, &json!({"attribute": "gender"})).expect_problem(409, "no_model", "recuse train");
    finish(slow);
    server.tally();
    assert_eq!(server.items("bo", ""), ["tea"]);
}

#[test]
fn sigterm_stops_new_connections_and_lets_a_request_in_hand_finish() {
    let recuse = Deployment::on(Kind::Sqlite);
    let mut server = recuse.spawn("serve --listen 127.0.0.3:0");
    let (slow, address) = (unfinished_post(&server), server.url.trim_start_matches("http://").to_owned());
    std::thread::scope(|scope| {
        scope.spawn(|| assert!(server.terminate().success()));
        let deadline = Instant::now() + PATIENCE;
        while TcpStream::connect(&address).is_ok() {
            assert!(Instant::now() < deadline);
        }
        finish(slow);
    });
    assert_eq!(recuse.serve().disclose("ann")["interactions"][0]["item_id"], "tea");
}

#[test]
fn a_list_is_refused_at_its_first_entry_too_many() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.serve();
    // What follows the limit is wrong too, and is never read.
    let rows = format!("user_id,attribute\n{}1,\n", "1,a\n".repeat(1_000_001));
    let refused = server.send("PUT", "/v1/objections/desk", &[("content-type", "text/csv")], &rows);
    refused.expect_problem(422, "invalid_file", "line 1000002: a source has at most 1000000 objections");

    let click = json!({"user_id": 1, "item_id": 1});
    for (path, field, entry, limit) in [
        ("/v1/interactions", "interactions", click, 100_000),
        ("/v1/erase", "rows", json!({"vector": [1]}), 10_000),
        ("/v1/recommendations", "users", json!(1), 10_000),
        ("/v1/recommendations", "history", json!(1), 100_000),
        ("/v1/recommendations", "exclude", json!(1), 100_000),
        ("/v1/user-lookups", "users", json!(1), 100_000),
        (REQUESTS, "users", json!(1), 100_000),
    ] {
        let body = format!(r#"{{"{field}": [{}null]}}"#, format!("{entry},").repeat(limit + 1));
        let refused = server.send("POST", path, &[("content-type", "application/json")], &body);
        refused.expect_problem(422, "invalid_field", &format!("{field}: expected at most {limit} entries"));
    }
}

#[test]
fn an_import_keeps_the_limits_of_the_routes() {
    let recuse = Deployment::on(Kind::Sqlite);
    let names = (0..1500).map(|number| format!("a{number}")).join(",");
    recuse.write("users.csv", format!("user_id,{names}\n1{}\n", ",x".repeat(1500)));
    assert!(recuse.refuse("import --users users.csv").contains("1000 attributes at most"));
    for (title, categories, cause) in [
        ("x".repeat(2001), "a".to_owned(), "line 2: a title or a category has at most 2000 characters"),
        ("x".into(), (0..101).join("|"), "line 2: an item has at most 100 categories"),
    ] {
        recuse.write("items.csv", format!("item_id,title,categories\n1,{title},{categories}\n"));
        assert!(recuse.refuse("import --items items.csv").contains(cause), "{cause}");
    }
}

#[test]
fn the_pages_of_a_list_end_at_its_greatest_depth() {
    let recuse = Deployment::on(Kind::Sqlite);
    let server = recuse.serve();
    server.interact("ann", &(0..10_050).map(|item| item.to_string()).collect_vec());
    server.tally();
    let page = |more: Value| {
        let mut body = json!({"users": ["bo"]});
        body.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        server.post("/v1/recommendations", &body)
    };
    let cursor = present(&page(json!({"k": 9999})).expect(200)["results"][0]["next_cursor"]);
    let last = &page(json!({"k": 10_000, "cursor": cursor})).expect(200)["results"][0];
    assert_eq!((item_ids(last).len(), &last["next_cursor"]), (1, &Value::Null));
    page(json!({"offset": 1, "cursor": cursor})).expect_problem(422, "invalid_field", "at most 10000 items");
}

mod longer {
    use super::*;

    #[test]
    #[ignore = "a longer check"]
    fn a_page_of_very_large_requests_ends_early_and_the_next_goes_on_from_there() {
        let recuse = Deployment::on(Kind::Sqlite).with_module();
        let server = recuse.serve();
        let ids = [100_000, 1].map(|count| {
            let request = json!({"attribute": "gender", "users": (0..count).collect::<Vec<_>>()});
            present(&server.post(REQUESTS, &request).expect(202)["id"])
        });
        let first = server.get(REQUESTS).expect(200);
        let second = server.get(&format!("{REQUESTS}?cursor={}", first["next_cursor"].as_str().unwrap())).expect(200);
        assert_eq!([&first["items"][0]["id"], &second["items"][0]["id"]], ids.each_ref());
        assert_eq!(server.get(&format!("{REQUESTS}?scope=everyone")).expect(200)["items"], json!([]));
    }
}
