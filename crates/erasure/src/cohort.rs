//! Which users a fit may see, and which are kept for its audit.

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Classes, Holdout, UserKey, UserVectors, is_audit_user};
use recuse_core::erasure::Stack;
use recuse_core::numeric::{Matrix, mix};
use tch::Tensor;

/// One fit user in this many stands in for an audit user while a setting is chosen.
const TUNING_ONE_IN: u64 = 3;
const TUNING_SALT: u64 = 0xA0D1_7002;
const ORDER_SALT: u64 = 0xA0D1_7003;
/// These bound the time and the memory of a job, however many users there are.
const MAX_FIT_USERS: usize = 50_000;
const MAX_AUDIT_USERS: usize = 30_000;
const MAX_RANKED_USERS: usize = 10_000;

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

    /// The users whom a module or a guard may be fitted on.
    pub fn for_fit(table: &UserVectors, classes: &[&Classes]) -> Self {
        Self::of(
            table,
            shuffled(labelled_first(table.keys().filter(|&user| !is_audit_user(user)), classes, MAX_FIT_USERS)),
        )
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

    /// The vectors of those who have a class, and their memberships.
    pub fn labelled(&self, classes: &Classes) -> (Tensor, Tensor) {
        let (rows, _) = classes.among(&self.users);
        (self.vectors.select(rows).tensor(), classes.memberships(&self.users).tensor())
    }
}

/// Both are in a fixed random order.
pub struct Cohorts {
    pub fit: Cohort,
    pub audit: Cohort,
}

impl Cohorts {
    /// The audit takes users with a class, to attack, and users with interactions in `holdout`, to rank.
    pub fn of(table: &UserVectors, classes: &[&Classes], holdout: &Holdout) -> Self {
        let audit_users = || table.keys().filter(|&user| is_audit_user(user));
        let attacked = labelled_first(audit_users(), classes, MAX_AUDIT_USERS);
        let ranked = shuffled(audit_users().filter(|&user| !holdout.of(user).is_empty())).take(MAX_RANKED_USERS);
        Self {
            fit: Cohort::for_fit(table, classes),
            audit: Cohort::of(table, shuffled(attacked.chain(ranked)).dedup()),
        }
    }

    /// Splits the fit users again, so that a setting can be chosen without a look at the audit users.
    pub fn for_tuning(&self) -> Self {
        let held = |&row: &usize| mix(TUNING_SALT, self.fit.users[row].0.into()).is_multiple_of(TUNING_ONE_IN);
        let (audit, fit): (Vec<usize>, Vec<usize>) = (0..self.fit.users.len()).partition(held);
        Self { fit: self.fit.select(&fit), audit: self.fit.select(&audit) }
    }
}

fn shuffled(users: impl Iterator<Item = UserKey>) -> impl Iterator<Item = UserKey> {
    users.sorted_by_cached_key(|user| mix(ORDER_SALT, user.0.into()))
}

/// A random `count` of `users`, of whom those with a class go first.
fn labelled_first(
    users: impl Iterator<Item = UserKey>,
    classes: &[&Classes],
    count: usize,
) -> impl Iterator<Item = UserKey> {
    let unlabelled = |&user: &UserKey| classes.iter().filter(|classes| classes.of(user).is_none()).count();
    shuffled(users).sorted_by_cached_key(unlabelled).take(count)
}
