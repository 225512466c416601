//! Where the readers put what they find. Its memory grows with the items, and not with the users.

use std::path::PathBuf;

use indexmap::IndexSet;
use itertools::Itertools;
use recuse_core::dataset::{
    AttributeName, Dataset, EventKey, Interaction, ItemDetails, ItemKey, Label, UserId, UserKey,
};
use recuse_core::error::{Error, Result};
use recuse_core::numeric::mix;

use super::preview::Preview;
use super::spool::{Entry, InteractionEntry, LabelEntry, Spool};
use crate::cells::ids::Id;
use crate::table::{Row, Table, fault_at};

/// So many interactions and labels take about 200 MB while they are stored.
const ENTRIES_PER_PART: usize = 2_000_000;

#[derive(Default)]
pub struct Intake {
    /// All but the users, their interactions and their labels.
    pub shared: Dataset,
    spool: Spool,
    settings: PartSettings,
    pub(crate) lowest_rating: Option<f32>,
    skip_empty_ids: bool,
    /// The attributes to read. `None` is all.
    pub(crate) attributes: Option<Vec<AttributeName>>,
    pub skipped: Skipped,
    pub previews: Vec<Preview>,
}

/// What an interaction says beside its user and its item.
pub(crate) struct Reaction {
    pub time: i64,
    pub rating: Option<f32>,
    pub liked: bool,
    pub event: EventKey,
}

/// Rows that were read and left out.
#[derive(Clone, Copy, Default)]
pub struct Skipped {
    pub without_id: usize,
    pub filtered_out: usize,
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
    pub(crate) fn new(shared: Dataset, min_rating: Option<f32>, skip_empty_ids: bool) -> Self {
        Self {
            shared,
            skip_empty_ids,
            settings: PartSettings { min_rating, ..PartSettings::default() },
            ..Self::default()
        }
    }

    /// The ids in these columns, each given with whose it is. `None` if the row is skipped for want of one.
    ///
    /// `NA` says that there is none, such as for a guest. An empty cell may be damage, and needs leave to be skipped.
    pub(crate) fn ids<'a, const N: usize>(
        &mut self,
        row: &'a Row,
        columns: [(usize, &str); N],
    ) -> Result<Option<[Id<'a>; N]>> {
        let empty = columns.iter().find(|&&(column, _)| row.cell(column).is_empty());
        if let Some((_, owner)) = empty.filter(|_| !self.skip_empty_ids) {
            return Err(row.fault(format!("the {owner} id is empty; --skip-empty-ids skips such rows")));
        }
        let has_na = columns.iter().any(|&(column, _)| row.lacks_id(column));
        if has_na {
            row.remark("rows have an id like NA or NULL, or a placeholder such as (not set), and are skipped; --keep-na takes those for ids");
        }
        if has_na || empty.is_some() {
            self.skipped.without_id += 1;
            return Ok(None);
        }
        columns.iter().map(|&(column, _)| row.id(column)).process_results(|mut ids| ids.next_array())
    }

    fn item(&mut self, row: &Row, id: &Id) -> Result<ItemKey> {
        let item = self.shared.item(&id.usual).map_err(|cause| row.fault(cause))?;
        if let Some(written) = id.written_otherwise() {
            self.shared.items_written_as.entry(item.row()).or_insert_with(|| written.into());
        }
        Ok(item)
    }

    pub(crate) fn add_interaction(
        &mut self,
        row: &Row,
        [user, item]: [&Id; 2],
        Reaction { time, rating, liked, event }: Reaction,
    ) -> Result<()> {
        user.usual.parse::<UserId>().map_err(|cause| row.fault(cause))?;
        let item = self.item(row, item)?.0;
        self.lowest_rating = self.lowest_rating.into_iter().chain(rating).reduce(f32::min);
        let entry = InteractionEntry {
            item,
            user: &user.usual,
            written_as: user.written_otherwise(),
            time,
            rating,
            liked,
            event: event.0,
        };
        self.spool.push(Entry::Interaction(entry)).map_err(cannot_spool)
    }

    /// No error here quotes the value: that would tie it to a line, and so to a user.
    pub(crate) fn add_label(&mut self, row: &Row, user: &Id, name: &AttributeName, text: &str) -> Result<()> {
        if !self.reads_attribute(name) {
            return Ok(());
        }
        user.usual.parse::<UserId>().map_err(|cause| row.fault(cause))?;
        let label = Label::parse(text).map_err(|cause| {
            row.fault(format!(
                "in the column `{name}`, {cause}; if it is no attribute, name the others with --attributes"
            ))
        })?;
        let definition = self.shared.attributes.entry(name.clone()).or_default();
        if label.as_ref().is_some_and(|label| !definition.accepts(label)) {
            return Err(row.fault(format!(
                "`{name}` has bins, and this value is not a number; if it means unknown, pass `--missing {name}=VALUE`"
            )));
        }

        let PartSettings { attributes, files, .. } = &mut self.settings;
        let entry = LabelEntry {
            attribute: attributes.get_index_of(name).unwrap_or_else(|| attributes.insert_full(name.clone()).0),
            user: &user.usual,
            written_as: user.written_otherwise(),
            value: label.as_ref().map_or("", Label::expose),
            file: files.get_index_of(row.path()).unwrap_or_else(|| files.insert_full(row.path().into()).0),
            line: row.line,
        };
        self.spool.push(Entry::Label(entry)).map_err(cannot_spool)
    }

    /// A shop has a row for each variant of a product. The later ones may leave cells empty.
    pub(crate) fn add_details(&mut self, row: &Row, id: &Id, details: ItemDetails) -> Result<ItemKey> {
        let details = details.checked().map_err(|cause| row.fault(cause))?;
        let item = self.item(row, id)?;
        let Some(first) = self.shared.details.get_mut(&item) else {
            self.shared.details.insert(item, details);
            return Ok(item);
        };
        let agree = fill_in(&mut first.title, details.title, String::is_empty)
            && fill_in(&mut first.categories, details.categories, Vec::is_empty)
            && fill_in(&mut first.hidden, details.hidden, |_| false);
        if agree { Ok(item) } else { Err(row.fault("an earlier line describes this item differently")) }
    }

    /// The rows that are previewed from now on are this table's.
    pub(crate) fn preview(&mut self, table: &Table, fields: &'static [&'static str]) {
        self.previews.push(Preview::of(table, fields));
    }

    pub(crate) fn preview_row(&mut self, row: impl FnOnce() -> Vec<String>) {
        if let Some(preview) = self.previews.last_mut() {
            preview.add(row);
        }
    }

    pub(crate) fn reads_attribute(&self, name: &AttributeName) -> bool {
        self.attributes.as_ref().is_none_or(|wanted| wanted.contains(name))
    }

    pub(crate) fn has_labels(&self, name: &AttributeName) -> bool {
        self.settings.attributes.contains(name)
    }

    pub(crate) fn compares_ratings(&self) -> bool {
        self.settings.min_rating.is_some() || self.shared.thresholded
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

    /// All of it in memory, with the low ratings as dislikes. Parts keep them as they were read.
    pub fn into_dataset(self) -> Result<Dataset> {
        let mut dataset = self.settings.fill(self.shared, self.spool)?;
        self.settings.min_rating.inspect(|&least| dataset.dislike_under(least));
        Ok(dataset)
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
            Entry::Interaction(InteractionEntry { item, user, written_as, time, rating, liked, event }) => {
                let user = key_of(&mut dataset, user, written_as)?;
                let time = if self.scrambled { (mix(user.0.into(), item.into()) >> 32) as i64 } else { time };
                dataset.interactions.push(Interaction {
                    user,
                    item: ItemKey(item),
                    time,
                    rating,
                    liked,
                    event: EventKey(event),
                });
                Ok(())
            }
            Entry::Label(entry) => self.add_label(&mut dataset, entry),
        };
        spool.try_for_each(add).map_err(cannot_spool)??;
        Ok(dataset)
    }

    fn add_label(
        &self,
        dataset: &mut Dataset,
        LabelEntry { attribute, user, written_as, value, file, line }: LabelEntry,
    ) -> Result<()> {
        let name = &self.attributes[attribute];
        let user = key_of(dataset, user, written_as)?;
        let label = (!value.is_empty()).then(|| Label::from_stored(value.into()));
        match dataset.labels.entry(name.clone()).or_default().insert(user, label.clone()) {
            Some(earlier) if earlier != label => {
                Err(fault_at(&self.files[file], line, format!("an earlier line gives this user another `{name}`")))
            }
            _ => Ok(()),
        }
    }
}

fn key_of(dataset: &mut Dataset, id: &str, written_as: Option<&str>) -> Result<UserKey> {
    let user = dataset.user(id)?;
    if let Some(written) = written_as {
        dataset.users_written_as.entry(user.row()).or_insert_with(|| written.into());
    }
    Ok(user)
}

/// Takes `later` if `first` is empty. Returns false if they are two different values.
fn fill_in<T: PartialEq>(first: &mut Option<T>, later: Option<T>, is_empty: impl Fn(&T) -> bool) -> bool {
    let Some(later) = later.filter(|value| !is_empty(value)) else { return true };
    first.take_if(|value| is_empty(value));
    match first {
        Some(value) => *value == later,
        None => first.replace(later).is_none(),
    }
}
