//! Decides what kind of data a path holds, and reads it whole.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::plain::{self, Layout};
use super::table::{Table, find};
use super::{kuaisar, lastfm, movielens};
use crate::dataset::{Attribute, AttributeName, Batch, Bins, Label};
use crate::error::{Code, Error, Result};
use crate::numeric::Progress;

/// A data set's folder or an interactions table, with what the user said about it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub path: PathBuf,
    pub users: Option<PathBuf>,
    pub items: Option<PathBuf>,
    pub bins: Vec<(AttributeName, Option<Bins>)>,
    pub missing: Vec<(AttributeName, Vec<Label>)>,
}

type Reader = fn(&Path, &Progress, &mut Batch) -> Result<()>;

/// A folder that is recognised by one of its files.
struct KnownFolder {
    name: &'static str,
    sign: &'static str,
    age_bins: Option<&'static str>,
    read: Reader,
}

/// The paper's age groups: under 35, 35 to 45, over 45.
const AGE_BINS: Option<&str> = Some("35,46");

const KNOWN_FOLDERS: &[KnownFolder] = &[
    KnownFolder { name: "ML-100K", sign: "u.data", age_bins: AGE_BINS, read: movielens::read_100k },
    KnownFolder { name: "ML-1M", sign: "ratings.dat", age_bins: AGE_BINS, read: movielens::read_1m },
    KnownFolder { name: "LFM-2b", sign: lastfm::EVENTS, age_bins: AGE_BINS, read: lastfm::read_events },
    KnownFolder { name: "LFM-2b", sign: lastfm::COUNTS, age_bins: AGE_BINS, read: lastfm::read_counts },
    KnownFolder { name: "LFM-2b subset", sign: "demographics.tsv", age_bins: AGE_BINS, read: lastfm::read_subset },
    KnownFolder { name: "KuaiSAR", sign: kuaisar::LOG, age_bins: None, read: kuaisar::read },
    KnownFolder { name: "plain tables", sign: "interactions.csv", age_bins: None, read: read_tables },
];

impl Source {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }

    /// `stored` holds the bins and missing values of earlier imports, which stay unless replaced.
    pub fn read(&self, stored: BTreeMap<AttributeName, Attribute>, progress: &Progress) -> Result<Batch> {
        let known_before: Vec<AttributeName> = stored.keys().cloned().collect();
        let mut batch = Batch { attributes: stored, ..Batch::default() };
        for (name, bins) in &self.bins {
            batch.attributes.entry(name.clone()).or_default().bins = bins.clone();
        }
        for (name, values) in self.missing.iter().cloned().into_group_map() {
            batch.attributes.entry(name).or_default().missing = values.concat();
        }

        if self.path.is_dir() {
            let folder = self.recognise()?;
            if let Some(edges) = folder.age_bins {
                batch.attributes.entry("age".parse()?).or_default().bins.get_or_insert(edges.parse()?);
            }
            (folder.read)(&self.path, progress, &mut batch)?;
        } else {
            plain::read_interactions_file(&self.path, Layout::PLAIN, progress, &mut batch)?;
        }
        read_side_tables(self.users.as_deref(), self.items.as_deref(), progress, &mut batch)?;

        let exists = |name: &AttributeName| known_before.contains(name) || batch.labels.contains_key(name);
        if let Some(stray) = batch.attributes.keys().find(|name| !exists(name)) {
            let valid = batch.attributes.keys().filter(|name| exists(name)).join(", ");
            return Err(Code::UnknownAttribute.because(format!(
                "--bins or --missing names `{stray}`, which no users table has; the attributes are: [{valid}]"
            )));
        }
        Ok(batch)
    }

    fn recognise(&self) -> Result<&'static KnownFolder> {
        KNOWN_FOLDERS.iter().find(|folder| find(&self.path, folder.sign).exists()).ok_or_else(|| {
            let signs = KNOWN_FOLDERS.iter().map(|folder| format!("{} ({})", folder.sign, folder.name)).join(", ");
            Error::file(&self.path, format!("this folder has none of {signs}; pass an interactions table instead"))
        })
    }
}

fn read_side_tables(users: Option<&Path>, items: Option<&Path>, progress: &Progress, batch: &mut Batch) -> Result<()> {
    if let Some(path) = users {
        plain::read_users(Table::with_header(path, &[plain::USER], progress)?, batch)?;
    }
    if let Some(path) = items {
        plain::read_items(Table::with_header(path, &[plain::ITEM], progress)?, batch)?;
    }
    Ok(())
}

fn read_tables(folder: &Path, progress: &Progress, batch: &mut Batch) -> Result<()> {
    plain::read_interactions_file(&find(folder, "interactions.csv"), Layout::PLAIN, progress, batch)?;
    let [users, items] = ["users.csv", "items.csv"].map(|file| Some(find(folder, file)).filter(|path| path.exists()));
    read_side_tables(users.as_deref(), items.as_deref(), progress, batch)
}
