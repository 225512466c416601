//! The libFuzzer program that `scripts/fuzz.sh` builds. `RECUSE_FUZZ` is `files` or `blobs`.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use recuse_compute::threads;
use recuse_core::blob::{Blob, sha256};
use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::erasure::Eraser;
use recuse_core::numeric::Matrix;
use recuse_core::progress::Progress;
use recuse_core::ranking::Scorer;
use recuse_formats::{Conventions, Opener, Part, Source, VectorFile, Vectors, write_together};
use recuse_models::Model;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("RECUSE_FUZZ").as_deref() {
    Ok("blobs") => blobs,
    _ => files,
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));

/// An input's first byte chooses the file's name, and so its reader.
const FILES: [&str; 16] = [
    "a.csv",
    "a.csv.gz",
    "a.csv.bz2",
    "a.zip",
    "a.parquet",
    "users.csv",
    "items.csv",
    "ratings.dat",
    "u.data",
    "user_events.txt",
    "a.inter",
    "v.csv",
    "v.npy",
    "v.npz",
    "v.safetensors",
    "ids.npy",
];

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    threads::confine_libtorch();
    // libFuzzer's hook stops at any panic, even one that the Parquet reader catches. One that escapes still aborts.
    std::panic::set_hook(Box::new(|_| {}));
    let folder = tempfile::tempdir().expect("there is a temporary folder").keep();
    let vectors = Vectors { ids: vec!["1".into(), "2".into()].into(), matrix: Matrix::zeros(2, 2) };
    let mut files = vectors.files(&folder.join("good.npy"), Part::Users).expect("it is a known form");
    files.push((folder.join("good.csv"), "user_id,item_id\n1,2\n".into()));
    write_together(&files).expect("the folder is writable");
    folder
});

/// Any outcome will do but a panic, a hang or a runaway allocation.
fn files(input: &[u8]) {
    let Some((name, content)) =
        input.split_first().map(|(&first, rest)| (FILES[usize::from(first) % FILES.len()], rest))
    else {
        return;
    };
    let path = FOLDER.join(name);
    let progress = &Progress::default();
    let good = Source::at(FOLDER.join("good.csv"));
    std::fs::write(&path, content).expect("the folder is writable");
    let read = |source: Source| drop(source.read(progress));
    let read_vectors = |path: &Path, ids: &Path| {
        let file = VectorFile { path, part: Part::Users, ids: Some(ids), ignored_columns: &[] };
        drop(file.read(&Opener::new(&Conventions::default(), progress)));
    };
    match name {
        "users.csv" => read(Source { users: Some(path.clone()), ..good }),
        "items.csv" => read(Source { items: Some(path.clone()), ..good }),
        "ratings.dat" | "u.data" | "user_events.txt" => read(Source::at(&*FOLDER)),
        "ids.npy" => read_vectors(&FOLDER.join("good.npy"), &path),
        _ if name.starts_with("v.") => read_vectors(&path, &FOLDER.join("good.ids.txt")),
        _ => read(Source::at(&path)),
    }
    std::fs::remove_file(path).expect("the folder is writable");
}

/// With a checksum that matches, so that the parsers behind it are reached. Whatever loads must also serve.
fn blobs(input: &[u8]) {
    LazyLock::force(&FOLDER);
    let Ok(weights) = (Blob { bytes: input.to_vec(), checksum: sha256(input) }).decode() else { return };
    // A TorchScript scorer is code, which is trusted.
    if let Some(model) = (!weights.has("script")).then(|| Model::load(weights.clone()).ok()).flatten() {
        let folded = model.encoder.encode(&*model.items, None, &[ItemKey(0)]);
        for vector in model.users.iter().map(|(_, vector)| vector).take(2).chain(folded.as_deref()) {
            model.items.top_k(vector, &[], 3);
        }
    }
    let vector = [0.5; 32];
    if let Ok(eraser) = Eraser::load(weights, vector.len()) {
        eraser.apply(UserKey(0), &vector);
    }
}
