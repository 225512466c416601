//! What `scripts/fuzz.sh` feeds. It exists only with the `fuzzing` feature, and is no part of the interface.

use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use crate::dataset::{ItemKey, UserKey};
use crate::erasure::{Cohort, Eraser, Guard, Stack};
use crate::formats::blob::{Blob, sha256};
use crate::formats::{Part, Source, Vectors, write_together};
use crate::models::Model;
use crate::numeric::{Matrix, Progress, compute};
use crate::ranking::recommend;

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
    compute::confine_libtorch();
    // libFuzzer's hook stops at any panic, even one that the Parquet reader catches. One that escapes still aborts.
    std::panic::set_hook(Box::new(|_| {}));
    let folder = tempfile::tempdir().expect("there is a temporary folder").keep();
    let vectors = Vectors { ids: vec!["1".into(), "2".into()], matrix: Matrix::zeros(2, 2) };
    let mut files = vectors.files(&folder.join("good.npy"), Part::Users).expect("it is a known form");
    files.push((folder.join("good.csv"), "user_id,item_id\n1,2\n".into()));
    write_together(&files).expect("the folder is writable");
    folder
});

/// Any outcome will do but a panic, a hang or a runaway allocation.
pub fn files(input: &[u8]) {
    let Some((name, content)) =
        input.split_first().map(|(&first, rest)| (FILES[usize::from(first) % FILES.len()], rest))
    else {
        return;
    };
    let (path, progress, good) = (FOLDER.join(name), &Progress::default(), Source::at(FOLDER.join("good.csv")));
    std::fs::write(&path, content).expect("the folder is writable");
    let read = |source: Source| drop(source.read(Default::default(), progress));
    match name {
        "users.csv" => read(Source { users: Some(path.clone()), ..good }),
        "items.csv" => read(Source { items: Some(path.clone()), ..good }),
        "ratings.dat" | "u.data" | "user_events.txt" => read(Source::at(&*FOLDER)),
        "ids.npy" => drop(Vectors::read(&FOLDER.join("good.npy"), Part::Users, Some(&path), progress)),
        _ if name.starts_with("v.") => {
            drop(Vectors::read(&path, Part::Users, Some(&FOLDER.join("good.ids.txt")), progress))
        }
        _ => read(Source::at(&path)),
    }
    std::fs::remove_file(path).expect("the folder is writable");
}

/// With a checksum that matches, so that the parsers behind it are reached. Whatever loads must also serve.
pub fn blobs(input: &[u8]) {
    LazyLock::force(&FOLDER);
    let Ok(weights) = (Blob { bytes: input.to_vec(), checksum: sha256(input) }).decode() else { return };
    // A TorchScript scorer is code, which is trusted.
    if let Some(model) = (!weights.has("script")).then(|| Model::load(weights.clone()).ok()).flatten() {
        let folded = model.folded_vector(None, &[ItemKey(0)]);
        for vector in model.users().map(|(_, vector)| vector).take(2).chain(folded.as_deref()) {
            recommend(&model, &Stack::default().apply(UserKey(0), vector), &[], 3);
        }
    }
    let erasers = Eraser::load(weights.clone(), 32).into_iter().map(Into::into).collect();
    let none = Cohort { users: vec![UserKey(0)], vectors: Matrix::zeros(1, 32) };
    static IDENTITY: OnceLock<Guard> = OnceLock::new();
    let guard = Guard::load(weights, 32).unwrap_or_else(|_| IDENTITY.get_or_init(|| Guard::fit(&none, &[])).clone());
    Stack::new(erasers, guard).apply(UserKey(0), &[0.5; 32]);
}
