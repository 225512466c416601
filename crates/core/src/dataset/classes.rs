//! From users' labels to what an eraser works with: classes, or for numbers and dates, an order.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::attributes::{Attribute, AttributeName, Label};
use super::ids::UserKey;
use crate::error::{Code, Result};
use crate::numeric::{Matrix, mix};

const MIN_LABELS: usize = 100;
/// With more different numbers or dates than this, one class for each would erase everything.
const MAX_UNORDERED_VALUES: usize = 10;
/// A class this large always stands by itself. With few labels, a tenth of them is enough.
const LARGE_CLASS: usize = 50;
/// Fewer members than this teach nothing, even pooled; they count as unlabelled.
const MIN_CLASS_SIZE: usize = 7;
/// The cost of a fit and of an audit grows with the number of classes.
const MAX_CLASSES: usize = 32;
/// Labels are in lower case, so none can be spelt like these.
const POOLED: &str = "Rare classes";
const HALVES: [&str; 2] = ["Lower half", "Upper half"];
const THIRDS: [&str; 3] = ["Lowest third", "Middle third", "Highest third"];

/// Each labelled user's class, with rare classes pooled. On a scale, the classes are its two halves.
#[derive(Clone, Debug)]
pub struct Classes {
    pub names: Vec<String>,
    /// How many classes share the last name.
    pub pooled: usize,
    members: BTreeMap<UserKey, usize>,
    /// On a scale: for each member, the share of users who stand below them.
    ranks: Option<BTreeMap<UserKey, f32>>,
    /// On a scale: how many labels are no number or date, and so count as unknown.
    pub off_scale: usize,
}

impl Classes {
    /// Classes for `labels`. Only the users that `counts` accepts have a say in which are rare, and in the ranks.
    pub fn new(
        name: &AttributeName,
        attribute: &Attribute,
        labels: &[(UserKey, Label)],
        counts: impl Fn(UserKey) -> bool,
    ) -> Result<Self> {
        let known = labels.iter().filter(|(_, label)| !attribute.missing.contains(label));
        let positions = known.clone().filter_map(|(user, label)| Some((*user, label.position()?))).collect_vec();
        let off_scale = known.count() - positions.len();
        let many_values =
            positions.iter().map(|(_, position)| position.to_bits()).unique().nth(MAX_UNORDERED_VALUES).is_some();
        if attribute.bins.is_none() && many_values && positions.len() > off_scale {
            Self::check_count(name, positions.len())?;
            return Ok(Self { off_scale, ..Self::on_scale(&positions, counts) });
        }

        let classed = labels.iter().filter_map(|(user, label)| Some((*user, attribute.class_of(label)?))).collect_vec();
        Self::check_count(name, classed.len())?;
        Self::named(name, &classed, counts)
    }

    fn on_scale(positions: &[(UserKey, f64)], counts: impl Fn(UserKey) -> bool) -> Self {
        let counted = positions.iter().filter(|(user, _)| counts(*user)).map(|&(_, position)| position);
        let scale = counted.sorted_by(f64::total_cmp).collect_vec();
        let midrank = |position: f64| {
            let below = scale.partition_point(|&other| other < position);
            let up_to = scale.partition_point(|&other| other <= position);
            (below + up_to) as f32 / (2 * scale.len().max(1)) as f32
        };
        let ranks: BTreeMap<_, _> = positions.iter().map(|&(user, position)| (user, midrank(position))).collect();
        Self {
            names: HALVES.map(String::from).to_vec(),
            pooled: 0,
            members: ranks.iter().map(|(&user, &rank)| (user, usize::from(rank >= 0.5))).collect(),
            ranks: Some(ranks),
            off_scale: 0,
        }
    }

    fn named(name: &AttributeName, classed: &[(UserKey, String)], counts: impl Fn(UserKey) -> bool) -> Result<Self> {
        let mut sizes = BTreeMap::<&str, usize>::new();
        for (_, class) in classed.iter().filter(|(user, _)| counts(*user)) {
            *sizes.entry(class).or_default() += 1;
        }
        let enough = (sizes.values().sum::<usize>() / 10).clamp(MIN_CLASS_SIZE, LARGE_CLASS);

        let mut rare: Vec<(&str, usize)> = sizes.into_iter().collect();
        rare.sort_by_key(|&(_, size)| std::cmp::Reverse(size));
        let large = rare.partition_point(|&(_, size)| size >= enough).min(MAX_CLASSES - 1);
        let mut names: Vec<String> = rare.drain(..large).map(|(class, _)| class.to_owned()).collect();
        names.sort();
        let pool = (rare.iter().map(|(_, size)| size).sum::<usize>() >= MIN_CLASS_SIZE).then_some(large);
        let members = (classed.iter())
            .filter_map(|(user, class)| Some((*user, names.binary_search(class).ok().or(pool)?)))
            .collect();
        names.extend(pool.map(|_| POOLED.to_owned()));
        if names.len() < 2 {
            return Err(Code::TooFewLabels.because(format!(
                "`{name}` needs two classes of at least {enough} labelled users each, and has {large}; \
                 dates must be written like 1990-01-31"
            )));
        }
        Ok(Self { names, pooled: pool.map_or(0, |_| rare.len()), members, ranks: None, off_scale: 0 })
    }

    /// Refuses so few labelled users.
    pub fn check_count(name: &AttributeName, labelled: usize) -> Result<()> {
        if labelled >= MIN_LABELS {
            return Ok(());
        }
        Err(Code::TooFewLabels.because(format!(
            "`{name}` has {labelled} labelled users to learn from and needs at least {MIN_LABELS}: label {} more",
            MIN_LABELS - labelled
        )))
    }

    /// The same classes, with these users unlabelled.
    pub fn without(mut self, users: &HashSet<UserKey>) -> Self {
        self.members.retain(|user, _| !users.contains(user));
        self.ranks.iter_mut().for_each(|ranks| ranks.retain(|user, _| !users.contains(user)));
        self
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn of(&self, user: UserKey) -> Option<usize> {
        self.members.get(&user).copied()
    }

    /// The positions in `users` of those who have a class, and their classes.
    pub fn among(&self, users: &[UserKey]) -> (Vec<usize>, Vec<usize>) {
        users.iter().enumerate().filter_map(|(position, &user)| Some((position, self.of(user)?))).unzip()
    }

    /// Whether the attribute is a number or a date, whose order is what an attacker wants.
    pub fn is_scale(&self) -> bool {
        self.ranks.is_some()
    }

    pub fn rank(&self, user: UserKey) -> Option<f32> {
        self.ranks.as_ref()?.get(&user).copied()
    }

    /// The groups whose lists are compared: the classes, or a scale's thirds.
    pub fn group_names(&self) -> Vec<String> {
        if self.is_scale() { THIRDS.map(String::from).to_vec() } else { self.names.clone() }
    }

    pub fn group(&self, user: UserKey) -> Option<usize> {
        let third = |rank: f32| ((rank * THIRDS.len() as f32) as usize).min(THIRDS.len() - 1);
        self.rank(user).map(third).or_else(|| self.of(user))
    }

    /// A row for each of `users` who has a class: one-hot, or on a scale, shared between the halves by rank.
    pub fn memberships(&self, users: &[UserKey]) -> Matrix {
        let row = |&user: &UserKey| {
            let class = self.of(user)?;
            Some(match self.rank(user) {
                Some(rank) => vec![1.0 - rank, rank],
                None => (0..self.count()).map(|other| f32::from(other == class)).collect(),
            })
        };
        Matrix::from_rows(self.count(), users.iter().filter_map(row))
    }

    /// Differs between any two assignments of users to classes or ranks, but for chance.
    pub fn fingerprint(&self) -> u64 {
        let place = |user, class: usize| self.rank(user).map_or(class as u32, f32::to_bits);
        let members =
            self.members.iter().map(|(&user, &class)| u64::from(user.0) << 32 | u64::from(place(user, class)));
        members.fold(0, mix)
    }
}
