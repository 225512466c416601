//! Decides what kind of data a path holds, and reads it whole.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Bins, Dataset, Label};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;

use super::compressed::{find, unzipped};
use super::intake::Intake;
use super::plain::{self, Layout};
use super::table::Table;
use super::{amazon, kuaisar, lastfm, movielens};

/// A data set's folder or an interactions table, with what the user said about it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// `None` reads only `users` and `items`.
    pub path: Option<PathBuf>,
    pub users: Option<PathBuf>,
    pub items: Option<PathBuf>,
    pub bins: Vec<(AttributeName, Option<Bins>)>,
    pub missing: Vec<(AttributeName, Vec<Label>)>,
    pub columns: Columns,
    /// Interactions that are rated lower are seen, and no positives.
    pub min_rating: Option<f32>,
}

/// What the user's tables call their columns, where that is none of the usual names.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub user: Option<String>,
    pub item: Option<String>,
    pub rating: Option<String>,
    pub time: Option<String>,
}

/// The files of plain tables.
struct Tables {
    interactions: Option<PathBuf>,
    users: Option<PathBuf>,
    items: Option<PathBuf>,
}

type Reader = fn(&Path, &Progress, &mut Intake) -> Result<()>;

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
    KnownFolder { name: "LastFM User Groups", sign: lastfm::GROUP_EVENTS, age_bins: None, read: lastfm::read_groups },
];

/// In a folder of plain tables. ReChorus publishes its data sets' interactions as `train.csv`.
const INTERACTIONS: [&str; 2] = ["interactions", "train"];
const ENDINGS: [&str; 3] = ["csv", "tsv", "parquet"];

impl Source {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }

    /// All of it, in memory.
    pub fn read(&self, progress: &Progress) -> Result<Dataset> {
        self.take_in(Dataset::default(), progress)?.into_dataset()
    }

    /// The ids that `dataset` has keep their keys, and its attributes their bins and missing values unless replaced.
    pub fn take_in(&self, mut dataset: Dataset, progress: &Progress) -> Result<Intake> {
        let known_before: Vec<AttributeName> = dataset.attributes.keys().cloned().collect();
        for (name, bins) in &self.bins {
            dataset.attributes.entry(name.clone()).or_default().bins = bins.clone();
        }
        for (name, values) in self.missing.iter().cloned().into_group_map() {
            dataset.attributes.entry(name).or_default().missing = values.concat();
        }

        let mut intake = Intake::new(dataset);
        if let Some(path) = &self.path {
            unzipped(path, |path| self.read_path(path, progress, &mut intake))?;
        }
        let named = Tables { interactions: None, users: self.users.clone(), items: self.items.clone() };
        self.read_tables(&named, progress, &mut intake)?;
        if let Some(least) = self.min_rating {
            if intake.lowest_rating.is_none() {
                return Err(Code::InvalidParameter
                    .because("--min-rating needs a `rating` column, or --rating-column to name one"));
            }
            intake.dislike_under(least);
        } else if intake.lowest_rating.is_some_and(|rating| rating <= 0.0) {
            intake
                .shared
                .notes
                .push("some ratings are 0 or less, and count as likes; --min-rating says which do not".into());
        }

        // NA is also Namibia, so this is only a hint.
        for name in &intake.with_null_class {
            intake.shared.notes.push(format!("`{name}` has a class spelt like NA or NULL; if that means unknown, import again with `--missing {name}=VALUE`"));
        }

        let exists = |name: &AttributeName| known_before.contains(name) || intake.has_labels(name);
        if let Some(stray) = intake.shared.attributes.keys().find(|name| !exists(name)) {
            let valid = intake.shared.attributes.keys().filter(|name| exists(name)).join(", ");
            return Err(Code::UnknownAttribute.because(format!(
                "--bins or --missing names `{stray}`, which no users table has; the attributes are: [{valid}]"
            )));
        }
        Ok(intake)
    }

    fn read_path(&self, path: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
        if let Some(folder) = KNOWN_FOLDERS.iter().find(|folder| find(path, folder.sign).exists()) {
            if let Some(edges) = folder.age_bins {
                intake.shared.attributes.entry("age".parse()?).or_default().bins.get_or_insert(edges.parse()?);
            }
            return (folder.read)(path, progress, intake);
        }
        let found = if path.is_dir() { Tables::in_folder(path)? } else { Tables::around(path) };
        // A table that the user named stands in for the one beside the interactions.
        let users = found.users.filter(|_| self.users.is_none());
        let items = found.items.filter(|_| self.items.is_none());
        self.read_tables(&Tables { users, items, ..found }, progress, intake)
    }

    fn read_tables(&self, tables: &Tables, progress: &Progress, intake: &mut Intake) -> Result<()> {
        let Columns { user, item, rating, time } = &self.columns;
        let [user, item, rating, time] =
            [user, item, rating, time].map(|name| name.as_deref().into_iter().collect_vec());
        if let Some(path) = &tables.interactions {
            let [user, item, rating, time] =
                [&user, &item, &rating, &time].map(|name| (!name.is_empty()).then_some(&name[..]));
            let layout = Layout {
                user: user.unwrap_or(plain::USER),
                item: item.unwrap_or(plain::ITEM),
                rating,
                time,
                positive: None,
            };
            match amazon::open(path, progress)? {
                Some(table) => plain::read_interactions(table, Layout::PLAIN, intake)?,
                None => plain::read_interactions_file(path, layout, progress, intake)?,
            }
        }
        // These tables may call their id what the interactions do, or by a usual name.
        let user = [&user, plain::USER].concat();
        let item = [&item, plain::ITEM].concat();
        if let Some(path) = &tables.users {
            unzipped(path, |path| plain::read_users(Table::with_header(path, &[&user], progress)?, &user, intake))?;
        }
        if let Some(path) = &tables.items {
            unzipped(path, |path| plain::read_items(Table::with_header(path, &[&item], progress)?, &item, intake))?;
        }
        Ok(())
    }
}

impl Tables {
    /// RecBole's `NAME.inter` brings `NAME.user` and `NAME.item` with it.
    fn around(interactions: &Path) -> Self {
        let atomic = interactions.extension().is_some_and(|ending| ending == "inter");
        let beside = |ending| Some(interactions.with_extension(ending)).filter(|path| atomic && path.exists());
        Self { interactions: Some(interactions.into()), users: beside("user"), items: beside("item") }
    }

    fn in_folder(folder: &Path) -> Result<Self> {
        let only = |found: Vec<PathBuf>| match &found[..] {
            [first, second, ..] => {
                let first = first.display();
                let second = second.display();
                Err(Code::InvalidFile.because(format!("there are both {first} and {second}; pass the one to read")))
            }
            _ => Ok(found.into_iter().next()),
        };
        let table = |stem: &str| {
            only(
                ENDINGS
                    .iter()
                    .map(|ending| find(folder, &format!("{stem}.{ending}")))
                    .filter(|path| path.exists())
                    .collect(),
            )
        };
        for stem in INTERACTIONS {
            if let Some(path) = table(stem)? {
                return Ok(Self { interactions: Some(path), users: table("users")?, items: table("items")? });
            }
        }
        let files =
            std::fs::read_dir(folder).map_err(|cause| Error::file(folder, cause))?.flatten().map(|entry| entry.path());
        let atomic =
            only(files.filter(|path| path.extension().is_some_and(|ending| ending == "inter")).sorted().collect())?;
        atomic.map(|path| Self::around(&path)).ok_or_else(|| {
            let signs = KNOWN_FOLDERS.iter().map(|folder| format!("{} ({})", folder.sign, folder.name)).join(", ");
            let plain = "interactions.csv, .tsv or .parquet, NAME.inter (RecBole)";
            Error::file(folder, format!("this folder has none of {plain}, {signs}; pass an interactions table instead"))
        })
    }
}
