//! Which users a fit may see, and which are kept for its audit.

use itertools::Itertools;
use recuse_compute::{MatrixExt, one_hot};
use recuse_core::dataset::{Classes, UserKey, UserVectors, is_audit_user};
use recuse_core::erasure::Stack;
use recuse_core::numeric::{Matrix, mix};
use tch::Tensor;

/// One fit user in this many stands in for an audit user while a setting is chosen.
const TUNING_ONE_IN: u64 = 3;
const TUNING_SALT: u64 = 0xA0D1_7002;
const ORDER_SALT: u64 = 0xA0D1_7003;
/// These two bound the time and the memory of a job, however many users there are.
const MAX_FIT_USERS: usize = 50_000;
const MAX_AUDIT_USERS: usize = 12_000;

/// Users with their unerased vectors.
pub struct Cohort {
    pub users: Vec<UserKey>,
    pub vectors: Matrix,
}

impl Cohort {
    /// Those of `users` who have a vector in `table`.
    pub fn of(table: &UserVectors, users: impl IntoIterator<Item = UserKey>) -> Self {
        let (users, vectors): (Vec<_>, Vec<_>) =
            users.into_iter().filter_map(|user| Some((user, table.get(user)?))).unzip();
        Self { users, vectors: Matrix::from_rows(table.dim(), vectors) }
    }

    /// What `stack` makes of the vectors; without one, the vectors as they are.
    pub fn through(&self, stack: Option<&Stack>) -> Matrix {
        let Some(stack) = stack else { return self.vectors.clone() };
        let erased = self.users.iter().zip(self.vectors.iter()).map(|(&user, vector)| stack.apply(user, vector));
        Matrix::from_rows(self.vectors.dim(), erased)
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
        (self.vectors.select(rows).tensor(), one_hot(&truth, classes.count()))
    }
}

/// Both are in a fixed random order.
pub struct Cohorts {
    pub fit: Cohort,
    pub audit: Cohort,
}

impl Cohorts {
    /// Where there are more users than a cohort takes, those with a class go first.
    pub fn of(table: &UserVectors, classes: &[&Classes]) -> Self {
        let gather = |for_audit: bool, max_users: usize| {
            let order = |user: UserKey| mix(ORDER_SALT, user.0.into());
            let unlabelled = |user| classes.iter().filter(|classes| classes.of(user).is_none()).count();
            let mut members = table.keys().filter(|&user| is_audit_user(user) == for_audit).collect_vec();
            if members.len() > max_users {
                members.sort_by_cached_key(|&user| (unlabelled(user), order(user)));
                members.truncate(max_users);
            }
            members.sort_by_key(|&user| order(user));
            Cohort::of(table, members)
        };
        Self { fit: gather(false, MAX_FIT_USERS), audit: gather(true, MAX_AUDIT_USERS) }
    }

    /// Splits the fit users again, so that a setting can be chosen without a look at the audit users.
    pub fn for_tuning(&self) -> Self {
        let held = |&row: &usize| mix(TUNING_SALT, self.fit.users[row].0.into()).is_multiple_of(TUNING_ONE_IN);
        let (audit, fit): (Vec<usize>, Vec<usize>) = (0..self.fit.users.len()).partition(held);
        Self { fit: self.fit.select(&fit), audit: self.fit.select(&audit) }
    }
}
