//! Where the readers put what they find. Its memory grows with the items, and not with the users.

use std::collections::BTreeSet;
use std::path::PathBuf;

use indexmap::IndexSet;
use recuse_core::dataset::{AttributeName, Dataset, Interaction, ItemDetails, ItemKey, Label, UserId};
use recuse_core::error::{Error, Result};
use recuse_core::numeric::mix;

use super::spool::{Entry, InteractionEntry, LabelEntry, Spool};
use super::table::{Row, fault_at};

/// So many interactions and labels take about 200 MB while they are stored.
const ENTRIES_PER_PART: usize = 2_000_000;

#[derive(Default)]
pub struct Intake {
    /// All but the users, their interactions and their labels.
    pub shared: Dataset,
    spool: Spool,
    settings: PartSettings,
    pub(crate) lowest_rating: Option<f32>,
    /// The attributes that have a class spelt like NA or NULL.
    pub(crate) with_null_class: BTreeSet<AttributeName>,
}

/// What it takes to make a part from its entries.
#[derive(Default)]
struct PartSettings {
    attributes: IndexSet<AttributeName>,
    files: IndexSet<PathBuf>,
    min_rating: Option<f32>,
    scrambled: bool,
}

/// The users, some at a time. Each part has no items of its own: its keys are those of the shared ones.
pub struct Parts {
    spools: std::vec::IntoIter<Spool>,
    settings: PartSettings,
    untimed: bool,
}

fn cannot_spool(cause: csv::Error) -> Error {
    Error::file(
        &std::env::temp_dir(),
        format!("the rows cannot be set aside here; TMPDIR names another folder: {cause}"),
    )
}

impl Intake {
    pub(crate) fn new(shared: Dataset) -> Self {
        Self { shared, ..Self::default() }
    }

    pub(crate) fn item(&mut self, row: &Row, id: &str) -> Result<ItemKey> {
        self.shared.item(id).map_err(|cause| row.fault(cause))
    }

    pub(crate) fn add_interaction(
        &mut self,
        row: &Row,
        [user, item]: [&str; 2],
        time: i64,
        rating: Option<f32>,
    ) -> Result<()> {
        user.parse::<UserId>().map_err(|cause| row.fault(cause))?;
        let item = self.item(row, item)?.0;
        self.lowest_rating = self.lowest_rating.into_iter().chain(rating).reduce(f32::min);
        self.spool.push(Entry::Interaction(InteractionEntry { item, user, time, rating })).map_err(cannot_spool)
    }

    /// No error here quotes the value: that would tie it to a line, and so to a user.
    pub(crate) fn add_label(&mut self, row: &Row, user: &str, name: &AttributeName, text: &str) -> Result<()> {
        user.parse::<UserId>().map_err(|cause| row.fault(cause))?;
        let label = Label::parse(text).map_err(|cause| row.fault(format!("in the column `{name}`, {cause}")))?;
        let definition = self.shared.attributes.entry(name.clone()).or_default();
        if let Some(label) = &label {
            if !definition.accepts(label) {
                return Err(row.fault(format!(
                    "`{name}` has bins, and this value is not a number; if it means unknown, pass `--missing {name}=VALUE`"
                )));
            } else if super::plain::is_null(label.expose()) && !definition.missing.contains(label) {
                self.with_null_class.insert(name.clone());
            }
        }

        let PartSettings { attributes, files, .. } = &mut self.settings;
        let attribute = attributes.get_index_of(name).unwrap_or_else(|| attributes.insert_full(name.clone()).0);
        let file = files.get_index_of(row.path).unwrap_or_else(|| files.insert_full(row.path.into()).0);
        let value = label.as_ref().map_or("", Label::expose);
        self.spool.push(Entry::Label(LabelEntry { attribute, user, value, file, line: row.line })).map_err(cannot_spool)
    }

    pub(crate) fn add_details(&mut self, row: &Row, id: &str, details: ItemDetails) -> Result<()> {
        if details.title.iter().chain(details.categories.iter().flatten()).any(|text| text.contains('\0')) {
            return Err(row.fault("the text holds a NUL character"));
        }
        let item = self.item(row, id)?;
        match self.shared.details.insert(item, details.clone()) {
            Some(earlier) if earlier != details => Err(row.fault("an earlier line describes this item differently")),
            _ => Ok(()),
        }
    }

    pub(crate) fn has_labels(&self, name: &AttributeName) -> bool {
        self.settings.attributes.contains(name)
    }

    pub(crate) fn dislike_under(&mut self, least: f32) {
        self.settings.min_rating = Some(least);
    }

    /// Gives each pair a fixed, arbitrary time.
    pub(crate) fn scramble(&mut self) {
        self.settings.scrambled = true;
    }

    pub fn into_parts(self) -> Result<(Dataset, Parts)> {
        let spools = self.spool.split(ENTRIES_PER_PART).map_err(cannot_spool)?.into_iter();
        let untimed = self.shared.untimed;
        Ok((self.shared, Parts { spools, settings: self.settings, untimed }))
    }

    /// All of it in memory.
    pub fn into_dataset(self) -> Result<Dataset> {
        self.settings.fill(self.shared, self.spool)
    }
}

impl Iterator for Parts {
    type Item = Result<Dataset>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(self.settings.fill(Dataset { untimed: self.untimed, ..Dataset::default() }, self.spools.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.spools.size_hint()
    }
}

impl ExactSizeIterator for Parts {}

impl PartSettings {
    fn fill(&self, mut dataset: Dataset, spool: Spool) -> Result<Dataset> {
        let add = |entry: Entry| match entry {
            Entry::Interaction(InteractionEntry { item, user, time, rating }) => {
                let user = dataset.user(user)?;
                let time = if self.scrambled { (mix(user.0.into(), item.into()) >> 32) as i64 } else { time };
                dataset.interactions.push(Interaction { user, item: ItemKey(item), time, rating, liked: true });
                Ok(())
            }
            Entry::Label(entry) => self.add_label(&mut dataset, entry),
        };
        spool.try_for_each(add).map_err(cannot_spool)??;
        self.min_rating.inspect(|&least| dataset.dislike_under(least));
        Ok(dataset)
    }

    fn add_label(
        &self,
        dataset: &mut Dataset,
        LabelEntry { attribute, user, value, file, line }: LabelEntry,
    ) -> Result<()> {
        let name = &self.attributes[attribute];
        let user = dataset.user(user)?;
        let label = (!value.is_empty()).then(|| Label::from_stored(value.into()));
        match dataset.labels.entry(name.clone()).or_default().insert(user, label.clone()) {
            Some(earlier) if earlier != label => {
                Err(fault_at(&self.files[file], line, format!("an earlier line gives this user another `{name}`")))
            }
            _ => Ok(()),
        }
    }
}
