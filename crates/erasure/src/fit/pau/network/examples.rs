//! The vectors that `pau` is fitted on: every kind that is served.

use itertools::Itertools;
use recuse_core::dataset::{Histories, ItemKey, UserKey};
use recuse_core::numeric::Rng;

use crate::cohort::Cohort;
use crate::series::Series;

/// How one kind of vectors is treated.
#[derive(Clone, Copy)]
struct Role {
    /// Its part of a batch, beside the other kinds'.
    parts: usize,
    cost_weight: f32,
    /// A fold-in only estimates a vector, so its own ranking is not worth keeping. It is to rank the user's next items.
    is_folded_in: bool,
}

/// Chosen on ML-1M, with `recency` and with `lightgcn`.
const MOVING: Role = Role { parts: 7, cost_weight: 1.0, is_folded_in: false };
const MOVING_VARIANT: Role = Role { parts: 5, ..MOVING };
const MOVING_SESSION: Role = Role { parts: 1, ..MOVING };
const STORED: Role = Role { parts: 3, cost_weight: 4.0, is_folded_in: false };
const NEW_USER: Role = Role { parts: 4, cost_weight: 0.37, is_folded_in: true };
const NEW_SESSION: Role = Role { parts: 1, ..NEW_USER };

pub struct Example<'a> {
    /// The user's place in the cohort.
    pub user: usize,
    pub vector: &'a [f32],
    /// The items that its list leaves out.
    pub seen: &'a [ItemKey],
    /// The items that it should rank highly, soonest first. Without any, it should keep its ranking.
    pub wanted: &'a [ItemKey],
    pub cost_weight: f32,
}

pub struct Examples<'a> {
    users: &'a [UserKey],
    /// How many of the first users are not held out.
    pub training_users: usize,
    /// A client can tell the kinds apart, so each must hide the attribute by itself.
    kinds: Vec<(Series, Role)>,
    /// Whether the users' own vectors change with time.
    pub moves: bool,
}

impl<'a> Examples<'a> {
    pub fn of(cohort: &'a Cohort) -> Self {
        let own = Some(cohort.own_series());
        let [timeline, sessions, variants] = [&cohort.timeline, &cohort.sessions, &cohort.variants].map(Option::clone);
        let kinds = match cohort.moves {
            true => vec![(own, MOVING), (variants, MOVING_VARIANT), (sessions, MOVING_SESSION)],
            false => vec![(own, STORED), (timeline, NEW_USER), (sessions, NEW_SESSION)],
        };
        let kinds = kinds.into_iter().filter_map(|(series, role)| Some((series?, role))).collect();
        Self { users: &cohort.users, training_users: cohort.split()[0].end, kinds, moves: cohort.moves }
    }

    /// How many of `rows` fall to each kind.
    pub fn shares(&self, rows: usize) -> impl Iterator<Item = (&Series, usize)> {
        let parts: usize = self.kinds.iter().map(|(_, role)| role.parts).sum();
        self.kinds.iter().map(move |(series, role)| (series, (rows * role.parts).div_ceil(parts)))
    }

    /// `count` examples of all kinds, in a random order.
    pub fn draw<'e>(&'e self, count: usize, histories: Option<&'e Histories>, rng: &mut Rng) -> Vec<Example<'e>> {
        let mut drawn = Vec::new();
        for ((Series { points, per_user }, share), (_, role)) in self.shares(count).zip(&self.kinds) {
            for row in rng.distinct(share, points.spans.len()).collect_vec().into_iter().cycle().take(share) {
                let history = histories.map_or(&[][..], |histories| histories.of(self.users[row / per_user]));
                let later = history.get(points.spans[row].end..).filter(|_| role.is_folded_in);
                drawn.push(Example {
                    user: row / per_user,
                    vector: points.vectors.row(row),
                    seen: points.seen(row, history),
                    wanted: later.unwrap_or_default(),
                    cost_weight: role.cost_weight,
                });
            }
        }
        rng.shuffle(&mut drawn);
        drawn.truncate(count);
        drawn
    }
}
