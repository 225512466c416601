//! More work than a replica takes, and the end of its work.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use serde_json::json;

use crate::support::{Deployment, Kind, PATIENCE, REQUESTS, Server, present};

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
    assert_eq!(recuse.serve().items("bo", ""), ["tea"]);
}

#[test]
fn a_full_queue_refuses_the_next_job_and_stores_nothing_of_it() {
    let recuse = Deployment::on(Kind::Sqlite).trained();
    let server = recuse.start("serve --no-jobs");
    recuse.execute(
        "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
         INSERT INTO jobs (number, id, task, lane, status, requested_by, attempts, created_at)
         SELECT -i, i, '{}', 'erasure', 'queued', 'test', 0, 0 FROM n",
    );
    server.post(REQUESTS, &json!({"attribute": "gender"})).expect(202);
    let refused = server.post(REQUESTS, &json!({"attribute": "gender"}));
    refused.expect_problem(429, "overloaded", "10000 such jobs are queued");
    assert_eq!(server.get(REQUESTS).expect(200)["items"].as_array().unwrap().len(), 1);
    assert!(server.get("/metrics").body.contains("recuse_open_jobs{status=\"queued\"} 10000"));
}

#[test]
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
