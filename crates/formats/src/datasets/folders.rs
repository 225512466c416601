//! Tells which data set or which tables a folder holds.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::error::{Code, Error, Result};

use super::intake::Intake;
use super::{kuaisar, lastfm, movielens};
use crate::compressed::find;
use crate::table::{Opener, is_folder_of_parts};

/// A data set that is recognised by its files.
pub struct KnownFolder {
    pub name: &'static str,
    signs: &'static [&'static str],
    pub age_bins: Option<&'static str>,
    pub read: fn(&Path, &Opener, &mut Intake) -> Result<()>,
}

/// The paper's age groups: under 35, 35 to 45, over 45.
const AGE_BINS: Option<&str> = Some("35,46");

const KNOWN_FOLDERS: &[KnownFolder] = &[
    KnownFolder { name: "ML-100K", signs: &["u.data"], age_bins: AGE_BINS, read: movielens::read_100k },
    KnownFolder { name: "ML-1M", signs: &["ratings.dat", "users.dat"], age_bins: AGE_BINS, read: movielens::read_1m },
    KnownFolder { name: "ML-10M", signs: &["ratings.dat"], age_bins: None, read: movielens::read_10m },
    KnownFolder { name: "LFM-2b", signs: &[lastfm::EVENTS], age_bins: AGE_BINS, read: lastfm::read_events },
    KnownFolder { name: "LFM-2b", signs: &[lastfm::COUNTS], age_bins: AGE_BINS, read: lastfm::read_counts },
    KnownFolder { name: "LFM-2b subset", signs: &["demographics.tsv"], age_bins: AGE_BINS, read: lastfm::read_subset },
    KnownFolder { name: "KuaiSAR", signs: &[kuaisar::LOG], age_bins: None, read: kuaisar::read },
    KnownFolder {
        name: "LastFM User Groups",
        signs: &[lastfm::GROUP_EVENTS],
        age_bins: None,
        read: lastfm::read_groups,
    },
];

/// ReChorus calls its interactions `train`, and the newer MovieLens sets have `ratings` and `movies`.
const INTERACTIONS: [&str; 3] = ["interactions", "train", "ratings"];
const ITEMS: [&str; 2] = ["items", "movies"];
const ENDINGS: [&str; 4] = ["csv", "tsv", "parquet", "jsonl"];

impl KnownFolder {
    pub fn at(path: &Path) -> Option<&'static Self> {
        KNOWN_FOLDERS.iter().find(|folder| folder.signs.iter().all(|sign| find(path, sign).exists()))
    }
}

/// The files of plain tables.
#[derive(Default)]
pub struct Tables {
    pub interactions: Option<PathBuf>,
    pub users: Option<PathBuf>,
    pub items: Option<PathBuf>,
}

impl Tables {
    pub fn at(path: &Path) -> Result<Self> {
        if path.is_dir() { Self::in_folder(path) } else { Ok(Self::around(path)) }
    }

    /// RecBole's `NAME.inter` brings `NAME.user` and `NAME.item` with it.
    fn around(interactions: &Path) -> Self {
        let atomic = interactions.extension().is_some_and(|ending| ending == "inter");
        let beside = |ending| Some(interactions.with_extension(ending)).filter(|path| atomic && path.exists());
        Self { interactions: Some(interactions.into()), users: beside("user"), items: beside("item") }
    }

    fn in_folder(folder: &Path) -> Result<Self> {
        let interactions = table_named(folder, &INTERACTIONS)?;
        let plain = Self { interactions, users: table_named(folder, &["users"])?, items: table_named(folder, &ITEMS)? };
        if plain.interactions.is_some() {
            return Ok(plain);
        }

        let entries = std::fs::read_dir(folder).map_err(|cause| Error::file(folder, cause))?;
        let files = entries.flatten().map(|entry| entry.path()).sorted();
        if let Some(atomic) = only(files.filter(|path| path.extension().is_some_and(|ending| ending == "inter")))? {
            return Ok(Self::around(&atomic));
        }
        if plain.users.is_none() && plain.items.is_none() && is_folder_of_parts(folder) {
            return Ok(Self::around(folder));
        }

        let signs = KNOWN_FOLDERS.iter().map(|folder| folder.signs[0]).unique().join(", ");
        let tables = "interactions or ratings (.csv, .tsv, .parquet, .jsonl), parts of one table, NAME.inter";
        let advice = "pass the table of interactions instead, or only --users and --items";
        Err(Error::file(folder, format!("this folder has none of {tables}, {signs}; {advice}")))
    }
}

/// By the first of `stems` that a file has, or a folder of parts.
fn table_named(folder: &Path, stems: &[&str]) -> Result<Option<PathBuf>> {
    for stem in stems {
        let files = ENDINGS.iter().map(|ending| find(folder, &format!("{stem}.{ending}"))).filter(|path| path.exists());
        if let Some(path) = only(files)?.or_else(|| Some(folder.join(stem)).filter(|path| is_folder_of_parts(path))) {
            return Ok(Some(path));
        }
    }
    Ok(None)
}

fn only(found: impl Iterator<Item = PathBuf>) -> Result<Option<PathBuf>> {
    found.at_most_one().map_err(|several| {
        let both = several.take(2).map(|path| path.display().to_string()).join(" and ");
        Code::InvalidFile.because(format!("there are both {both}; pass the one to read"))
    })
}
