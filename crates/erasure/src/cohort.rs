//! Which users a fit may see, and which are kept for its audit.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Classes, Holdout, UserKey, VectorSource, is_audit_user};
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

/// How many of a user's vectors an attacker pools. A fit takes as many, or fewer to stay under `MAX_FIT_SAMPLES`.
const SAMPLES_PER_USER: usize = 16;
const MAX_FIT_SAMPLES: usize = 100_000;

/// Users with their unerased vectors.
pub struct Cohort {
    pub users: Vec<UserKey>,
    pub vectors: Matrix,
    /// `None` if the vectors stand still.
    pub movement: Option<Box<Movement>>,
}

/// What more there is to know about users whose vectors change.
pub struct Movement {
    /// Each user `per_user` times in a row, with their vectors at different times. The present one is the last.
    pub samples: Cohort,
    /// A power of two.
    pub per_user: usize,
    pub profiles: Matrix,
}

impl Cohort {
    pub fn new(users: Vec<UserKey>, vectors: Matrix) -> Self {
        Self { users, vectors, movement: None }
    }

    /// All of `users` have a vector in `source`.
    pub fn of(source: &dyn VectorSource, users: Vec<UserKey>, samples_per_user: usize) -> Self {
        let rows = |row: &(dyn Fn(UserKey) -> Option<Vec<f32>> + Sync)| {
            let rows: Option<Vec<_>> = users.par_iter().map(|&user| row(user)).collect();
            Matrix::from_rows(source.dim(), rows.expect("the users have vectors"))
        };
        let samples: Option<Vec<Matrix>> =
            users.par_iter().map(|&user| source.samples(user, samples_per_user)).collect();
        let movement = samples.filter(|samples| !samples.is_empty()).map(|samples| Movement {
            samples: Self::new(
                users.iter().flat_map(|&user| std::iter::repeat_n(user, samples_per_user)).collect(),
                Matrix::from_rows(source.dim(), samples.iter().flat_map(Matrix::iter)),
            ),
            per_user: samples_per_user,
            profiles: rows(&|user| source.profile(user)),
        });
        Self { vectors: rows(&|user| source.vector(user)), movement: movement.map(Box::new), users }
    }

    /// The users whom a module or a guard may be fitted on.
    pub fn for_fit(source: &dyn VectorSource, classes: &[&Classes]) -> Self {
        let candidates = source.users().into_iter().filter(|&user| !is_audit_user(user));
        let users = shuffled(labelled_first(candidates, classes, MAX_FIT_USERS)).collect_vec();
        let affordable = 1 << (MAX_FIT_SAMPLES / users.len().max(1)).ilog2();
        Self::of(source, users, SAMPLES_PER_USER.min(affordable))
    }

    /// Every vector that a fit learns from.
    pub fn samples(&self) -> &Self {
        self.movement.as_ref().map_or(self, |movement| &movement.samples)
    }

    pub fn samples_per_user(&self) -> usize {
        self.movement.as_ref().map_or(1, |movement| movement.per_user)
    }

    pub fn profiles(&self) -> &Matrix {
        self.movement.as_ref().map_or(&self.vectors, |movement| &movement.profiles)
    }

    /// What `stack` makes of the vectors; without one, the vectors as they are.
    pub fn through(&self, stack: Option<&Stack>) -> Matrix {
        let Some(stack) = stack else { return self.vectors.clone() };
        let erased = self.users.iter().zip(self.vectors.iter()).map(|(&user, vector)| stack.apply(user, vector));
        Matrix::from_rows(self.vectors.dim(), erased)
    }

    fn select(&self, rows: &[usize]) -> Self {
        let movement = self.movement.as_deref().map(|&Movement { ref samples, per_user, ref profiles }| Movement {
            samples: samples.select(&rows.iter().flat_map(|row| row * per_user..(row + 1) * per_user).collect_vec()),
            per_user,
            profiles: profiles.select(rows.iter().copied()),
        });
        Self {
            movement: movement.map(Box::new),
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
    pub fn of(source: &dyn VectorSource, classes: &[&Classes], holdout: &Holdout) -> Self {
        let everyone = source.users();
        let audit_users = || everyone.iter().copied().filter(|&user| is_audit_user(user));
        let attacked = labelled_first(audit_users(), classes, MAX_AUDIT_USERS);
        let ranked = shuffled(audit_users().filter(|&user| !holdout.of(user).is_empty())).take(MAX_RANKED_USERS);
        Self {
            fit: Cohort::for_fit(source, classes),
            audit: Cohort::of(source, shuffled(attacked.chain(ranked)).dedup().collect(), SAMPLES_PER_USER),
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
