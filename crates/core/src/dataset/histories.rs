use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::events::{History, ItemRules};
use super::ids::{ItemKey, UserKey};
use super::user_rows::UserRows;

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
    /// The data has no times, so the order is that of a file, and may mean nothing.
    untimed: bool,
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

    pub fn with_untimed(self, untimed: bool) -> Self {
        Self { untimed, ..self }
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
            untimed: self.untimed,
        }
    }

    /// The same, as if these users had nothing.
    pub fn without_users(mut self, users: &HashSet<UserKey>) -> Self {
        for user in users {
            self.owners.row(*user).and_then(|row| self.rows.get_mut(row)).into_iter().for_each(Vec::clear);
            self.dislikes.remove(user);
        }
        self
    }

    pub fn is_untimed(&self) -> bool {
        self.untimed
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

    /// The user's items with their weights.
    pub fn weighted(&self, user: UserKey) -> History<'_> {
        self.weighing(user, self.of(user))
    }

    /// Some of the user's `items` with their weights.
    pub fn weighing<'a>(&'a self, user: UserKey, items: &'a [ItemKey]) -> History<'a> {
        History { items, rules: self.rules.get(&user).unwrap_or(ItemRules::DEFAULT) }
    }

    /// All that the user's lists leave out: the items of the events that hide theirs, and those that they did not like.
    pub fn seen(&self, user: UserKey) -> Cow<'_, [ItemKey]> {
        let History { items, rules } = self.weighted(user);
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
