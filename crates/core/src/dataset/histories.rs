use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::events::ItemRules;
use super::history::{History, Step};
use super::ids::{ItemKey, UserKey};
use super::user_rows::UserRows;

/// What the times say about the order of a history.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Timing {
    #[default]
    Distinct,
    /// Nearly all of each user's times are equal, so the order is that of a file, and may mean nothing.
    Tied,
    /// The same, because the data came without times.
    Absent,
}

/// The liked items of every user, or of a sample: oldest first, each item once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histories {
    rows: Vec<Vec<ItemKey>>,
    owners: UserRows,
    items: usize,
    /// For a sample: each item's users among everyone, and how many have any item.
    population: Option<(Vec<u32>, usize)>,
    /// Seen, and no positives.
    dislikes: BTreeMap<UserKey, Vec<ItemKey>>,
    /// For the users who have an event that counts otherwise than the default.
    rules: Arc<HashMap<UserKey, ItemRules>>,
    /// By row, and of each user's whole history, whichever part of it `rows` has. Empty if they were not read.
    steps: Arc<Vec<Vec<Step>>>,
    timing: Timing,
}

impl Histories {
    /// `rows` is indexed by user key; `items` is one more than the highest item key.
    pub fn new(rows: Vec<Vec<ItemKey>>, items: usize) -> Self {
        Self { rows, items, ..Self::default() }
    }

    /// The rows are those of `users`, who are in rising order.
    pub fn of_sample(self, users: &[UserKey]) -> Self {
        Self { owners: UserRows::only(users), ..self }
    }

    /// So that a sample has the popularity of everyone.
    pub fn with_population(self, item_counts: Vec<u32>, active_users: usize) -> Self {
        Self { population: Some((item_counts, active_users)), ..self }
    }

    pub fn with_dislikes(self, dislikes: BTreeMap<UserKey, Vec<ItemKey>>) -> Self {
        Self { dislikes, ..self }
    }

    pub fn with_rules(self, rules: HashMap<UserKey, ItemRules>) -> Self {
        Self { rules: Arc::new(rules), ..self }
    }

    pub fn with_steps(self, steps: Vec<Vec<Step>>) -> Self {
        Self { steps: Arc::new(steps), ..self }
    }

    pub fn with_timing(self, timing: Timing) -> Self {
        Self { timing, ..self }
    }

    pub fn with_untimed(self, untimed: bool) -> Self {
        self.with_timing(if untimed { Timing::Absent } else { Timing::Distinct })
    }

    /// The same users with other liked items.
    pub fn with_rows(&self, rows: Vec<Vec<ItemKey>>) -> Self {
        Self {
            rows,
            owners: self.owners.clone(),
            items: self.items,
            population: None,
            dislikes: self.dislikes.clone(),
            rules: self.rules.clone(),
            steps: self.steps.clone(),
            timing: self.timing,
        }
    }

    /// The same users with the items that they had before `time`, in seconds since 1970.
    pub fn before(&self, time: u32) -> Self {
        let earlier = |(user, items): (UserKey, &[ItemKey])| {
            let count = self.weighted(user).steps.iter().filter(|step| step.is_liked && step.time < time).count();
            items[..count.min(items.len())].to_vec()
        };
        self.with_rows(self.iter().map(earlier).collect())
    }

    pub fn timing(&self) -> Timing {
        self.timing
    }

    /// Every user's steps.
    pub fn steps(&self) -> impl Iterator<Item = &Step> + Clone {
        self.steps.iter().flatten()
    }

    pub fn users(&self) -> usize {
        self.rows.len()
    }

    pub fn items(&self) -> usize {
        self.items
    }

    pub fn interactions(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }

    pub fn of(&self, user: UserKey) -> &[ItemKey] {
        self.owners.row(user).and_then(|row| self.rows.get(row)).map_or(&[], Vec::as_slice)
    }

    /// Whether any interaction counts otherwise than the default.
    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    /// The user's items with their weights and times.
    pub fn weighted(&self, user: UserKey) -> History<'_> {
        self.weighing(user, self.of(user))
    }

    /// Some of the user's `items` with their weights and times.
    pub fn weighing<'a>(&'a self, user: UserKey, items: &'a [ItemKey]) -> History<'a> {
        let steps = self.owners.row(user).and_then(|row| self.steps.get(row)).map_or(&[][..], Vec::as_slice);
        History { items, rules: self.rules.get(&user).unwrap_or(ItemRules::DEFAULT), steps }
    }

    /// All that the user's lists leave out: the items of the events that hide theirs, and those that they did not like.
    pub fn seen(&self, user: UserKey) -> Cow<'_, [ItemKey]> {
        let History { items, rules, .. } = self.weighted(user);
        let dislikes = self.dislikes.get(&user).map_or(&[][..], Vec::as_slice);
        if rules.is_empty() && dislikes.is_empty() {
            return items.into();
        }
        items.iter().filter(|&&item| rules.of(item).hides).chain(dislikes).copied().collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (UserKey, &[ItemKey])> {
        self.rows.iter().enumerate().map(|(row, items)| (self.owners.user(row), items.as_slice()))
    }

    /// How many users have any item.
    pub fn active_users(&self) -> usize {
        match &self.population {
            Some((_, users)) => *users,
            None => self.rows.iter().filter(|row| !row.is_empty()).count(),
        }
    }

    /// At most `count` items that anyone has, the most popular first.
    pub fn most_popular(&self, count: usize) -> Vec<ItemKey> {
        let counts = self.item_counts();
        let known = (0..self.items).filter(|&row| counts[row] > 0);
        known.sorted_by_key(|&row| Reverse(counts[row])).take(count).map(ItemKey::at).collect()
    }

    pub fn item_counts(&self) -> Vec<u32> {
        if let Some((counts, _)) = &self.population {
            return counts.clone();
        }
        let mut counts = vec![0; self.items];
        self.rows.iter().flatten().for_each(|item| counts[item.row()] += 1);
        counts
    }
}
