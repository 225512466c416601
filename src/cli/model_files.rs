//! The flags that name the files of a model that was trained elsewhere.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_formats::{Opener, Part, VectorFile};

use recuse_service::models::{ImportedItems, ImportedUsers};

#[derive(clap::Args)]
pub struct UserFiles {
    /// A table with the id first, or an .npy, .npz or .safetensors file
    #[arg(long, value_name = "FILE")]
    user_vectors: PathBuf,
    /// For a file without ids: one id a line, or an .npy file, in the order of the rows
    #[arg(long, value_name = "FILE")]
    user_ids: Option<PathBuf>,
    /// More vectors for each user, such as from earlier days, for the fit and the audit; an id may repeat, and so may the flag
    #[arg(long, value_name = "FILE")]
    samples: Vec<PathBuf>,
    /// Columns of the tables of vectors that are no dimensions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub ignore_columns: Vec<String>,
}

/// They go with `--item-vectors`.
#[derive(clap::Args)]
pub struct ItemFiles {
    /// Like --user-ids, for the items and their biases
    #[arg(long, value_name = "FILE", requires = "item_vectors")]
    item_ids: Option<PathBuf>,
    /// One number for each item, which is added to the dot product [default: those in --item-vectors, if any]
    #[arg(long, value_name = "FILE", requires = "item_vectors", conflicts_with = "scorer")]
    item_biases: Option<PathBuf>,
    /// A TorchScript module whose forward(users, items) scores each pair of rows; it is code, so trust its source
    #[arg(long, value_name = "FILE", requires = "item_vectors")]
    scorer: Option<PathBuf>,
    /// A table of interactions that the model was not trained on; without it, accuracy is in_sample
    #[arg(long, value_name = "FILE", requires = "item_vectors")]
    pub holdout: Option<PathBuf>,
}

impl UserFiles {
    pub fn read(&self, opener: &Opener) -> Result<ImportedUsers> {
        let read = |path, part| {
            let file = VectorFile { path, part, ids: self.user_ids.as_deref(), ignored_columns: &self.ignore_columns };
            file.read(opener).map(|(vectors, _)| vectors)
        };
        Ok(ImportedUsers {
            vectors: read(&self.user_vectors, Part::Users)?,
            samples: self.samples.iter().map(|path| read(path, Part::Samples)).try_collect()?,
        })
    }
}

impl ItemFiles {
    pub fn read(&self, item_vectors: &Path, ignored_columns: &[String], opener: &Opener) -> Result<ImportedItems> {
        let read = |path, part| VectorFile { path, part, ids: self.item_ids.as_deref(), ignored_columns }.read(opener);
        let (vectors, own_biases) = read(item_vectors, Part::Items)?;
        let biases = match &self.item_biases {
            Some(path) => Some(read(path, Part::ItemBiases)?.0),
            None if own_biases.is_some() => {
                let fate = if self.scorer.is_some() { "are not used, since --scorer gives" } else { "are added to" };
                opener.note(item_vectors, format!("it has the items' biases too, which {fate} the scores"));
                own_biases
            }
            None => None,
        };
        let read_script = |path: &Path| std::fs::read(path).map_err(|cause| Error::file(path, cause));
        Ok(ImportedItems { vectors, biases, script: self.scorer.as_deref().map(read_script).transpose()? })
    }
}
