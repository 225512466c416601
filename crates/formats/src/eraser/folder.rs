//! The manifest of an exported eraser, and its files. `docs/own-stack.md` describes them.

use std::collections::BTreeMap;
use std::path::Path;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{AttributeName, UserDigest, UserKey};
use recuse_core::erasure::Eraser;
use recuse_core::error::{Error, Result};
use recuse_core::numeric::{Moments, Rng};
use serde::{Deserialize, Serialize};

use super::graph::Graph;
use super::onnx;
use crate::write::write_together;

const MANIFEST: &str = "manifest.json";
const TEST_VECTORS: usize = 3;
/// With the rest, well within the 255 bytes that file systems allow.
const MAX_STEM_BYTES: usize = 200;

/// Where an eraser comes from. The default is for one that was fitted on files.
#[derive(Default, Serialize)]
pub struct EraserOrigin {
    pub revision: Option<i64>,
    pub model_version: Option<i64>,
    pub model_checksum: Option<String>,
}

#[derive(Serialize)]
pub struct ModuleOrigin {
    pub attribute: AttributeName,
    pub module_version: Option<i64>,
    pub checksum: Option<String>,
}

/// What to do with a user's vector.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Unchanged,
    /// It must not be used at all.
    Popular,
    /// The name of an ONNX file.
    #[serde(untagged)]
    Graph(String),
}

#[derive(Serialize)]
pub struct EraserManifest {
    format_version: u32,
    created_at: DateTime<Utc>,
    #[serde(flatten)]
    pub origin: EraserOrigin,
    dimensions: usize,
    /// For anyone who is not in `users`.
    everyone: Rule,
    /// By the digests of their ids, since a deleted user is still covered.
    users: BTreeMap<Rule, Vec<String>>,
    pub graphs: BTreeMap<String, GraphEntry>,
    /// Each file's name and SHA-256.
    files: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct GraphEntry {
    modules: Vec<ModuleOrigin>,
    /// The file that has the same graph as JSON.
    json: String,
    /// Of the vectors that it was fitted on.
    fitted_on: Moments,
    /// Their widest principal axes, each as long as the deviation along it.
    main_axes: Vec<Vec<f32>>,
    test_vectors: Vec<TestVector>,
}

#[derive(Serialize)]
struct TestVector {
    input: Vec<f32>,
    output: Vec<f32>,
}

pub struct EraserFolder {
    pub manifest: EraserManifest,
    files: Vec<(String, Vec<u8>)>,
}

impl EraserFolder {
    /// It leaves every vector unchanged, so far.
    pub fn new(origin: EraserOrigin, dimensions: usize) -> Self {
        let manifest = EraserManifest {
            format_version: 1,
            created_at: Utc::now(),
            origin,
            dimensions,
            everyone: Rule::Unchanged,
            users: BTreeMap::new(),
            graphs: BTreeMap::new(),
            files: BTreeMap::new(),
        };
        Self { manifest, files: Vec::new() }
    }

    /// Returns the rule that applies it.
    pub fn add_graph(&mut self, modules: Vec<ModuleOrigin>, eraser: &Eraser) -> Result<Rule> {
        let graph = Graph::of(eraser, self.manifest.dimensions)?;
        let stem = file_stem(modules.iter().map(|module| module.attribute.as_str()));
        let [name, json] = ["onnx", "graph.json"].map(|ending| format!("{stem}.{ending}"));
        self.add_file(&name, onnx::encode(&graph));
        self.add_file(&json, serde_json::to_vec(&graph).expect("a graph is plain data"));

        let test_vectors = test_vectors(eraser, self.manifest.dimensions);
        let main_axes = eraser.main_axes.iter().map(Vec::from).collect();
        self.manifest.graphs.insert(
            name.clone(),
            GraphEntry { modules, json, fitted_on: eraser.fitted_on.clone(), main_axes, test_vectors },
        );
        Ok(Rule::Graph(name))
    }

    fn add_file(&mut self, name: &str, bytes: Vec<u8>) {
        self.manifest.files.insert(name.into(), sha256(&bytes));
        self.files.push((name.into(), bytes));
    }

    /// `None` is everyone else.
    pub fn cover(&mut self, user: Option<UserDigest>, rule: Rule) {
        match user {
            Some(user) => self.manifest.users.entry(rule).or_default().push(user.to_string()),
            None => self.manifest.everyone = rule,
        }
    }

    /// The manifest is replaced last. Then the graphs of the export before are removed, so that nobody applies one.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut outdated = earlier_files(folder)?;
        outdated.retain(|name, _| !self.manifest.files.contains_key(name));

        let manifest = (MANIFEST.into(), serde_json::to_vec_pretty(&self.manifest).expect("a manifest is plain data"));
        let files = self.files.iter().cloned().chain([manifest]).map(|(name, bytes)| (folder.join(name), bytes));
        write_together(&files.collect_vec())?;

        let entries = folder.read_dir().map_err(|cause| Error::file(folder, cause))?.flatten();
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(|name| outdated.contains_key(name)))
            .try_for_each(|entry| std::fs::remove_file(entry.path()).map_err(|cause| Error::file(&entry.path(), cause)))
    }
}

/// Refuses to replace another program's manifest.
fn earlier_files(folder: &Path) -> Result<BTreeMap<String, String>> {
    #[derive(Deserialize)]
    struct Earlier {
        files: BTreeMap<String, String>,
        #[serde(rename = "graphs")]
        _graphs: serde::de::IgnoredAny,
    }

    let path = folder.join(MANIFEST);
    let Ok(bytes) = std::fs::read(&path) else { return Ok(BTreeMap::new()) };
    let foreign = |_| Error::file(&path, "it is not the manifest of an eraser; choose another folder");
    serde_json::from_slice(&bytes).map(|earlier: Earlier| earlier.files).map_err(foreign)
}

/// `age+gender`. Whatever could leave the folder, or be taken for the separator, is percent-encoded.
fn file_stem<'a>(attributes: impl Iterator<Item = &'a str>) -> String {
    let encode = |letter: char| match letter.is_alphanumeric() || "_- ".contains(letter) {
        true => letter.to_string(),
        false => letter.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
    };
    let stem = attributes.map(|name| name.chars().map(encode).join("")).join("+");
    match stem.len() > MAX_STEM_BYTES {
        true => format!("{}+{}", &stem[..stem.floor_char_boundary(MAX_STEM_BYTES)], &sha256(stem.as_bytes())[..16]),
        false => stem,
    }
}

/// Made up, with the spread of the real ones.
fn test_vectors(eraser: &Eraser, dimensions: usize) -> Vec<TestVector> {
    let deviation = eraser.fitted_on.deviation() as f32;
    let mut rng = Rng::new(0);
    let draw = |_| {
        let input = (0..dimensions).map(|_| rng.normal() * deviation).collect_vec();
        TestVector { output: eraser.apply(UserKey(0), &input), input }
    };
    (0..TEST_VECTORS).map(draw).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_for_its_attributes_whatever_they_hold() {
        let stem = |names: &[&str]| file_stem(names.iter().copied());
        assert_eq!([stem(&["age", "gender"]), stem(&["age+gender"])], ["age+gender", "age%2Bgender"]);
        assert_eq!(stem(&["../größe"]), "%2E%2E%2Fgröße");

        let long = "語".repeat(64);
        let [first, second] = ["a", "b"].map(|last| stem(&[&long, &long, last]));
        assert!(first.len() < 230 && first != second);
    }
}
