//! Which users a fit may see, and which are kept for its audit.

use itertools::Itertools;
use tch::Tensor;

use crate::dataset::{Classes, Histories, UserKey};
use crate::models::Model;
use crate::numeric::{Matrix, mix};

/// Changing a salt would let stored modules be audited on users that they were fitted on.
const AUDIT_SALT: u64 = 0xA0D1_7001;
const TUNING_SALT: u64 = 0xA0D1_7002;
const ORDER_SALT: u64 = 0xA0D1_7003;
const MOST_FIT_USERS: usize = 50_000;
const MOST_AUDIT_USERS: usize = 12_000;

/// The recommender that an attribute is erased from.
#[derive(Clone, Copy)]
pub struct Base<'a> {
    pub model: &'a Model,
    pub histories: &'a Histories,
}

/// A quarter of the users, the same for every module and guard of a database.
pub fn is_audit_user(user: UserKey) -> bool {
    mix(AUDIT_SALT, user.0.into()).is_multiple_of(4)
}

/// Users with their unerased vectors.
pub struct Cohort {
    pub users: Vec<UserKey>,
    pub vectors: Matrix,
}

impl Cohort {
    /// Those of `users` that the model knows.
    pub fn of(model: &Model, users: impl IntoIterator<Item = UserKey>) -> Self {
        let (users, vectors): (Vec<_>, Vec<_>) =
            users.into_iter().filter_map(|user| Some((user, model.base_vector(user)?))).unzip();
        Self { users, vectors: Matrix::from_rows(model.width(), vectors) }
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            users: rows.iter().map(|&row| self.users[row]).collect(),
            vectors: self.vectors.select(rows.iter().copied()),
        }
    }

    /// The vectors of those who have a class, and their classes one-hot.
    pub fn labelled(&self, classes: &Classes) -> (Tensor, Tensor) {
        let (rows, truth) = classes.among(&self.users);
        (self.vectors.select(rows).tensor(), classes.one_hot(&truth))
    }
}

/// Both are in a fixed random order.
pub struct Cohorts {
    pub fit: Cohort,
    pub audit: Cohort,
}

impl Cohorts {
    /// Where there are more users than a cohort takes, those with a class go first.
    pub fn of(model: &Model, classes: &[&Classes]) -> Self {
        let gather = |for_audit: bool, most: usize| {
            let order = |user: UserKey| mix(ORDER_SALT, user.0.into());
            let unlabelled = |user| classes.iter().filter(|classes| classes.of(user).is_none()).count();
            let mut members =
                model.users().map(|(user, _)| user).filter(|&user| is_audit_user(user) == for_audit).collect_vec();
            if members.len() > most {
                members.sort_by_cached_key(|&user| (unlabelled(user), order(user)));
                members.truncate(most);
            }
            members.sort_by_key(|&user| order(user));
            Cohort::of(model, members)
        };
        Self { fit: gather(false, MOST_FIT_USERS), audit: gather(true, MOST_AUDIT_USERS) }
    }

    /// Splits the fit users again, so that a setting can be chosen without a look at the audit users.
    pub fn for_tuning(&self) -> Self {
        let held = |&row: &usize| mix(TUNING_SALT, self.fit.users[row].0.into()).is_multiple_of(3);
        let (audit, fit): (Vec<usize>, Vec<usize>) = (0..self.fit.users.len()).partition(held);
        Self { fit: self.fit.select(&fit), audit: self.fit.select(&audit) }
    }
}
