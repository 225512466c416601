//! Completions and downloads.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use crate::files::zipped;
use crate::support::{Deployment, Kind};

#[test]
fn completions_the_version_and_the_device_come_from_the_binary() {
    let recuse = Deployment::on(Kind::Sqlite);
    assert!(recuse.run_binary("completions bash").contains("--dp-epsilon"));
    let version = env!("CARGO_PKG_VERSION");
    assert!(recuse.run_binary("--version").contains(&format!("{version} (stored format 4, libtorch 2.")));
    for file in ["openapi.yaml", "python/pyproject.toml", "deploy/kubernetes/kustomization.yaml", "CHANGELOG.md"] {
        assert!(std::fs::read_to_string(file).unwrap().contains(version), "{file}");
    }
    assert!(recuse.refuse_binary("train --device cuda:99").contains("CUDA devices"));
}

/// Answers one request for each of `answers`, and returns the paths that were asked for.
fn publisher(answers: Vec<(&'static str, Vec<u8>)>) -> (String, std::thread::JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/movielens", listener.local_addr().unwrap());
    let answer = move |(status, body): (&str, Vec<u8>)| {
        let mut stream = listener.accept().unwrap().0;
        let head: Vec<String> =
            BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len()).unwrap();
        stream.write_all(&body).unwrap();
        head[0].clone()
    };
    (url, std::thread::spawn(move || answers.into_iter().map(answer).collect()))
}

#[test]
fn fetch_shows_the_terms_first_and_leaves_a_whole_data_set_or_nothing() {
    let files: [(&str, &[u8]); 4] = [
        ("ml-1m/ratings.dat", b"1::1::5::978300760\n"),
        ("ml-1m/users.dat", b"1::F::1::10::00000\n"),
        ("ml-1m/movies.dat", b"1::Made Up (1995)::Comedy\n"),
        ("ml-1m/README", b"Terms"),
    ];
    let answers = [
        ("404 Not Found", vec![]),
        ("200 OK", b"<html>".into()),
        ("200 OK", zipped(&files[..2])),
        ("200 OK", zipped(&files)),
    ];
    let ((url, asked), recuse) = (publisher(answers.into()), Deployment::on(Kind::Sqlite));
    let said = recuse.refuse_binary(&format!("fetch ml-1m --from {url}"));
    assert!(said.contains("Commercial or revenue-bearing use") && said.contains("--accept-terms"), "{said}");

    let fetch = format!("fetch ml-1m --from {url} --accept-terms --into data");
    for cause in ["404", "ml-1m.zip", "movies.dat"] {
        assert!(recuse.refuse_binary(&fetch).contains(cause), "{cause}");
        assert_eq!(recuse.path("data").read_dir().unwrap().count(), 0);
    }
    assert!(recuse.run_binary(&fetch).contains("recuse serve --data data/ml-1m"));
    assert_eq!(
        (recuse.read("data/ml-1m/README"), recuse.json("import data/ml-1m")["interactions"].take()),
        ("Terms".into(), 1.into())
    );
    assert!(recuse.refuse_binary(&fetch).contains("there already"));
    assert_eq!(asked.join().unwrap(), ["GET /movielens/ml-1m.zip HTTP/1.1"; 4]);
}
