//! Reads the data at a path whole, as the user says it is to be read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Bins, Dataset, Label, PropertyName, PropertyType};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;

use super::folders::{KnownFolder, Tables};
use super::intake::Intake;
use super::{amazon, interactions, items, users};
use crate::table::{Column, Conventions, Header, Opener, RowFilter};

/// A data set's folder or an interactions table, with what the user said about it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// `None` reads only `users` and `items`.
    pub path: Option<PathBuf>,
    pub users: Option<PathBuf>,
    pub items: Option<PathBuf>,
    pub bins: Vec<(AttributeName, Option<Bins>)>,
    pub missing: Vec<(AttributeName, Vec<Label>)>,
    pub columns: InteractionColumns,
    pub user_columns: UserColumns,
    pub item_columns: ItemColumns,
    pub conventions: Conventions,
    pub only: Vec<RowFilter>,
    pub skip_empty_ids: bool,
    /// Interactions that are rated lower are seen, and no positives.
    pub min_rating: Option<f32>,
}

/// What a table calls its columns, where that is none of the usual names. A `header` is for a table without one.
#[derive(Clone, Debug, Default)]
pub struct InteractionColumns {
    pub header: Vec<String>,
    pub user: Option<String>,
    pub item: Option<String>,
    pub rating: Option<String>,
    pub time: Option<String>,
    pub event: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct UserColumns {
    pub header: Vec<String>,
    pub id: Option<String>,
    /// `None` is all the other columns.
    pub attributes: Option<Vec<AttributeName>>,
}

#[derive(Clone, Debug, Default)]
pub struct ItemColumns {
    pub header: Vec<String>,
    pub id: Option<String>,
    pub title: Option<String>,
    pub categories: Option<String>,
    pub category_separator: Option<char>,
    pub path_separator: Option<String>,
    pub list_separator: Option<char>,
    pub hidden: Option<String>,
    /// `None` is all the other columns.
    pub properties: Option<Vec<String>>,
    pub property_types: BTreeMap<PropertyName, PropertyType>,
}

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

        let mut intake = Intake::new(dataset, self.min_rating, self.skip_empty_ids);
        intake.attributes.clone_from(&self.user_columns.attributes);
        let opener = Opener::new(&self.conventions, progress);
        if let Some(path) = &self.path {
            opener.unzipped(path, |path| self.read_path(path, &opener, &mut intake))?;
        }
        let named = Tables { interactions: None, users: self.users.clone(), items: self.items.clone() };
        self.read_tables(&named, &opener, &mut intake)?;
        intake.shared.notes.extend(opener.into_notes());

        match (self.min_rating, intake.lowest_rating) {
            (Some(_), None) => {
                let detail = "--min-rating needs a `rating` column, or --rating-column to name one";
                return Err(Code::InvalidParameter.because(detail));
            }
            (None, Some(lowest)) if lowest <= 0.0 && !intake.compares_ratings() => {
                let note = "some ratings are 0 or less, and count as likes; --min-rating says which do not";
                intake.shared.notes.push(note.into());
            }
            _ => {}
        }

        let exists = |name: &AttributeName| known_before.contains(name) || intake.has_labels(name);
        if let Some(stray) = intake.shared.attributes.keys().find(|name| !exists(name)) {
            let valid = intake.shared.attributes.keys().filter(|name| exists(name)).join(", ");
            let why = if intake.reads_attribute(stray) { "no users table has" } else { "--attributes leaves out" };
            let detail = format!("--bins or --missing names `{stray}`, which {why}; the attributes are: [{valid}]");
            return Err(Code::UnknownAttribute.because(detail));
        }
        Ok(intake)
    }

    fn read_path(&self, path: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
        if let Some(folder) = KnownFolder::at(path) {
            if !self.only.is_empty() {
                let cause = format!("this is {}, whose layout is fixed; for --only, pass its table", folder.name);
                return Err(Error::file(path, cause));
            }
            let age = "age".parse()?;
            if let Some(edges) = folder.age_bins.filter(|_| intake.reads_attribute(&age)) {
                intake.shared.attributes.entry(age).or_default().bins.get_or_insert(edges.parse()?);
            }
            return (folder.read)(path, opener, intake);
        }
        let found = Tables::at(path)?;
        // A table that the user named stands in for the one beside the interactions.
        let users = found.users.filter(|_| self.users.is_none());
        let items = found.items.filter(|_| self.items.is_none());
        self.read_tables(&Tables { users, items, ..found }, opener, intake)
    }

    fn read_tables(&self, tables: &Tables, opener: &Opener, intake: &mut Intake) -> Result<()> {
        if let Some(path) = &tables.interactions {
            self.read_interactions(path, opener, intake)?;
        }
        if let Some(path) = &tables.users {
            opener.unzipped(path, |path| self.read_users(path, opener, intake))?;
        }
        if let Some(path) = &tables.items {
            opener.unzipped(path, |path| self.read_items(path, opener, intake))?;
        }
        Ok(())
    }

    fn read_interactions(&self, path: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
        let InteractionColumns { header, user, item, rating, time, event } = &self.columns;
        let plain = interactions::Layout { only: &self.only, ..interactions::Layout::PLAIN };
        if let Some(table) = amazon::open(path, opener)?.filter(|_| header.is_empty()) {
            return interactions::read(table, plain, intake);
        }
        let layout = interactions::Layout {
            user: plain.user.named(user.as_deref()),
            item: plain.item.named(item.as_deref()),
            rating: plain.rating.named(rating.as_deref()),
            time: plain.time.named(time.as_deref()),
            event: plain.event.named(event.as_deref()),
            ..plain
        };
        interactions::read(opener.open(path, layout.header().unless_given(header))?, layout, intake)
    }

    fn read_users(&self, path: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
        let UserColumns { header, id, .. } = &self.user_columns;
        let id = id_column(users::ID, id, &self.columns.user);
        let usual = Header::With { required: vec![id], flag: Some("--users-header"), holds_labels: true };
        users::read(opener.open(path, usual.unless_given(header))?, id, intake)
    }

    fn read_items(&self, path: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
        let ItemColumns { header, id, title, categories, category_separator, hidden, properties, .. } =
            &self.item_columns;
        let plain = items::Layout::PLAIN;
        let layout = items::Layout {
            id: id_column(plain.id, id, &self.columns.item),
            title: plain.title.named(title.as_deref()),
            categories: plain.categories.named(categories.as_deref()),
            hidden: plain.hidden.named(hidden.as_deref()),
            properties: properties.as_deref(),
            separator: *category_separator,
            path_separator: self.item_columns.path_separator.as_deref(),
            list_separator: self.item_columns.list_separator,
        };
        let usual = Header::With { required: vec![layout.id], flag: Some("--items-header"), holds_labels: false };
        items::read(opener.open(path, usual.unless_given(header))?, layout, intake)
    }
}

/// Unless it has a name of its own, it may be called what the interactions call it. Their places say nothing here.
fn id_column<'a>(usual: Column<'a>, own: &'a Option<String>, in_interactions: &'a Option<String>) -> Column<'a> {
    let shared = in_interactions.as_deref().filter(|name| name.parse::<u16>().is_err());
    usual.perhaps_named(shared).named(own.as_deref())
}
