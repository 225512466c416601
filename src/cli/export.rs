use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use recuse_formats::{Part, Vectors, write_together};
use recuse_store::Store;

use super::database::operator;
use super::host::Host;
use recuse_service::serving::{Export, export_eraser};

#[derive(clap::Args)]
pub struct Options {
    /// Ends in .csv, .npy, .npz or .safetensors; the last three get their ids in NAME.ids.txt
    #[arg(long, value_name = "FILE", required_unless_present = "eraser")]
    user_vectors: Option<PathBuf>,
    /// Write the erasers as ONNX graphs instead, with who is covered by what
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["user_vectors", "item_vectors", "manifest", "since"])]
    eraser: Option<PathBuf>,
    /// Also write the items, without hidden ones
    #[arg(long, value_name = "FILE")]
    item_vectors: Option<PathBuf>,
    /// For a model that has them [default: NAME.biases.ENDING, beside the item vectors]
    #[arg(long, value_name = "FILE", requires = "item_vectors")]
    item_biases: Option<PathBuf>,
    /// [default: NAME.manifest.json, beside the user vectors]
    #[arg(long, value_name = "FILE")]
    manifest: Option<PathBuf>,
    /// Only the users who changed after this revision, which an earlier manifest names
    #[arg(long, value_name = "REVISION", value_parser = clap::value_parser!(i64).range(0..))]
    since: Option<i64>,
    /// Print the manifest
    #[arg(long)]
    json: bool,
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    match (&options.user_vectors, &options.eraser) {
        (Some(user_vectors), _) => write_vectors(host, store, user_vectors, &options).await,
        (None, Some(folder)) => write_eraser(host, store, folder, options.json).await,
        (None, None) => unreachable!("clap requires one of the two"),
    }
}

async fn write_eraser(host: &dyn Host, store: &Store, folder: &Path, json: bool) -> Result<()> {
    let eraser = export_eraser(store, &operator()).await?;
    eraser.write(folder)?;
    if json {
        return host.print_json(&eraser.manifest);
    }
    host.print(format!(
        "Exported the graphs [{}] to {}, as of revision {}.",
        eraser.manifest.graphs.keys().join(", "),
        folder.display(),
        eraser.manifest.origin.revision.unwrap_or_default()
    ))
}

async fn write_vectors(host: &dyn Host, store: &Store, user_vectors: &PathBuf, options: &Options) -> Result<()> {
    // Before anything is logged as exported.
    let mut named = options.item_vectors.iter().chain(&options.item_biases).chain([user_vectors]);
    named.try_for_each(|path| Vectors::check_name(path))?;
    let Export { users, items, item_biases, mut manifest } = Export::take(store, &operator(), options.since).await?;
    let mut files = users.files(user_vectors, Part::Users)?;
    if let Some(path) = &options.item_vectors {
        files.extend(items.files(path, Part::Items)?);
        if let Some(biases) = item_biases {
            let beside = path.with_extension(format!("biases.{}", path.extension().unwrap_or_default().display()));
            files.extend(biases.files(options.item_biases.as_ref().unwrap_or(&beside), Part::ItemBiases)?);
        }
    }
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    manifest.files = files.iter().map(|(path, bytes)| (name(path), sha256(bytes))).collect();
    let manifest_path = options.manifest.clone().unwrap_or_else(|| user_vectors.with_extension("manifest.json"));
    // Last, so that whoever finds a new manifest finds its files.
    files.push((manifest_path.clone(), serde_json::to_vec_pretty(&manifest).expect("a manifest is plain data")));
    if let Some(twice) = files.iter().map(|(path, _)| name(path)).duplicates().next() {
        return Err(Code::InvalidParameter
            .because(format!("two of the files would be called {twice}; give each a name of its own")));
    }
    write_together(&files)?;
    match options.json {
        true => host.print_json(&manifest),
        false => host.print(format!(
            "Exported {} users as of revision {}; {} were deleted, and {} have no vector. See {}.",
            manifest.users,
            manifest.revision,
            manifest.deleted_users.len(),
            manifest.users_without_vector.len(),
            manifest_path.display()
        )),
    }
}
