use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;

use super::attributes::{Attribute, AttributeName, Label};
use super::categories::MAX_CATEGORY_DEPTH;
use super::counting::CountedFeedback;
use super::events::{EventKey, EventName, EventRules};
use super::feedback::{Feedback, append};
use super::histories::Histories;
use super::ids::{ItemId, ItemKey, Spellings, UserId, UserKey};
use super::properties::{PropertyChanges, Typings};
use crate::error::{Code, Result};
use crate::numeric::mean;

/// Data as read from files, before any of it is stored.
///
/// Its keys are its own: positions in `users` and `items`, in order of first appearance.
#[derive(Debug, Default, PartialEq)]
pub struct Dataset {
    pub users: IndexSet<UserId>,
    pub items: IndexSet<ItemId>,
    pub interactions: Vec<Interaction>,
    /// The names of the interactions' events.
    pub events: BTreeSet<EventName>,
    pub attributes: BTreeMap<AttributeName, Attribute>,
    /// `None` says that the value is unknown, and clears a stored one.
    pub labels: BTreeMap<AttributeName, BTreeMap<UserKey, Option<Label>>>,
    pub details: BTreeMap<ItemKey, ItemDetails>,
    pub typings: Typings,
    pub users_written_as: Spellings,
    pub items_written_as: Spellings,
    /// The file has no times, so the interactions carry that of the reading, which must not renew a stored one.
    pub untimed: bool,
    /// Whether the ratings are held against a threshold.
    pub thresholded: bool,
    /// What the reader passed over, for the summary.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interaction {
    pub user: UserKey,
    pub item: ItemKey,
    /// Microseconds since 1970.
    pub time: i64,
    pub rating: Option<f32>,
    pub liked: bool,
    pub event: EventKey,
}

/// `None` leaves what is stored as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ItemDetails {
    pub title: Option<String>,
    pub categories: Option<Vec<String>>,
    pub hidden: Option<bool>,
    /// Whether the stored properties go, before `properties` apply.
    pub clears_properties: bool,
    pub properties: PropertyChanges,
}

impl ItemDetails {
    pub const MAX_CATEGORIES: usize = 100;
    pub const MAX_TEXT_CHARS: usize = 2000;

    /// Checks the limits, and trims the categories.
    pub fn checked(self) -> Result<Self> {
        let Self { title, categories, .. } = &self;
        let mut texts = title.iter().chain(categories.iter().flatten());
        let fault = if categories.as_ref().is_some_and(|names| names.len() > Self::MAX_CATEGORIES) {
            format!("an item has at most {} categories", Self::MAX_CATEGORIES)
        } else if texts.any(|text| text.chars().nth(Self::MAX_TEXT_CHARS).is_some() || text.contains('\0')) {
            format!("a title or a category has at most {} characters, and no NUL", Self::MAX_TEXT_CHARS)
        } else if categories.iter().flatten().any(|path| path.split('>').nth(MAX_CATEGORY_DEPTH).is_some()) {
            format!("a category has at most {MAX_CATEGORY_DEPTH} levels")
        } else {
            let categories = categories.as_ref().map(|names| names.iter().map(|name| name.trim().to_owned()).collect());
            return Ok(Self { categories, ..self.clone() });
        };
        Err(Code::InvalidField.because(fault))
    }
}

impl Dataset {
    pub fn user(&mut self, id: &str) -> Result<UserKey> {
        Ok(UserKey::at(match self.users.get_index_of(id) {
            Some(row) => row,
            None => self.users.insert_full(id.parse()?).0,
        }))
    }

    pub fn item(&mut self, id: &str) -> Result<ItemKey> {
        Ok(ItemKey::at(match self.items.get_index_of(id) {
            Some(row) => row,
            None => self.items.insert_full(id.parse()?).0,
        }))
    }

    pub fn mean_rating(&self) -> Option<f64> {
        mean(self.interactions.iter().filter_map(|one| one.rating.map(f64::from)))
    }

    /// Marks the interactions that are rated under `least` as not liked. Those without a rating stay positives.
    pub fn dislike_under(&mut self, least: f32) {
        let rules = EventRules::new(&BTreeMap::new(), Some(least));
        for one in &mut self.interactions {
            one.liked = rules.likes(one.liked, one.rating);
        }
        self.thresholded = true;
    }

    /// As they would be after an import into an empty database.
    pub fn histories(&self) -> Histories {
        let mut rows = Vec::new();
        let mut dislikes = BTreeMap::<UserKey, Vec<ItemKey>>::new();
        for (row, arrivals) in self.arrivals().into_iter().enumerate() {
            let mut log = Vec::new();
            append(&mut log, arrivals);
            let CountedFeedback { liked, only_seen, .. } = CountedFeedback::new(&log, &EventRules::default());
            rows.push(liked);
            dislikes.extend((!only_seen.is_empty()).then(|| (UserKey::at(row), only_seen)));
        }
        Histories::new(rows, self.items.len()).with_dislikes(dislikes).with_untimed(self.untimed)
    }

    /// Each user's interactions, in the order of the file.
    pub fn arrivals(&self) -> Vec<Vec<Feedback>> {
        let mut arrivals = vec![Vec::new(); self.users.len()];
        for &Interaction { user, item, time, rating, liked, event } in &self.interactions {
            arrivals[user.row()].push(Feedback { item, time, liked, rating, event, is_undated: self.untimed });
        }
        arrivals
    }
}
