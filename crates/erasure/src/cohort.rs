//! Which users a fit may see, and which are kept for its audit.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Classes, Holdout, Points, UserKey, VectorSource, is_audit_user};
use recuse_core::erasure::Stack;
use recuse_core::numeric::{Matrix, dot, mix};
use tch::Tensor;

use crate::series::Series;

/// One fit user in this many stands in for an audit user while a setting is chosen.
const TUNING_ONE_IN: u64 = 3;
const TUNING_SALT: u64 = 0xA0D1_7002;
const ORDER_SALT: u64 = 0xA0D1_7003;
/// These bound the time and the memory of a job, however many users there are.
const MAX_FIT_USERS: usize = 50_000;
const MAX_AUDIT_USERS: usize = 30_000;
const MAX_RANKED_USERS: usize = 10_000;

/// How many of a user's answers an attacker pools.
const AUDIT_POINTS: usize = 16;
/// A fit takes this many vectors from each user's timeline, or fewer to stay under `MAX_FIT_POINTS`.
const FIT_POINTS: usize = 32;
const MAX_FIT_POINTS: usize = 131_072;
const POINTS_PER_SESSION: usize = 8;

/// A vector that is this many times as long as the median is an outlier, unless over one in so many is.
const OUTLIER_LENGTH: f32 = 20.0;
const OUTLIERS_ONE_IN: usize = 50;

/// Users with their unerased vectors.
pub struct Cohort {
    pub users: Vec<UserKey>,
    pub vectors: Matrix,
    /// Whether the users' own vectors change with time. If not, the timeline is that of new users with their histories.
    pub moves: bool,
    pub timeline: Option<Series>,
    /// Only a fit has them.
    pub sessions: Option<Series>,
}

impl Cohort {
    pub fn new(users: Vec<UserKey>, vectors: Matrix) -> Self {
        Self { users, vectors, moves: false, timeline: None, sessions: None }
    }

    /// All of `users` have a vector in `source`.
    pub fn of(source: &dyn VectorSource, users: Vec<UserKey>) -> Self {
        let vectors: Option<Vec<_>> = users.par_iter().map(|&user| source.vector(user)).collect();
        let vectors = Matrix::from_rows(source.dim(), vectors.expect("the users have vectors"));
        Self { moves: source.moves(), ..Self::new(users, vectors) }
    }

    /// The users whom a module or a guard may be fitted on.
    pub fn for_fit(source: &dyn VectorSource, classes: &[&Classes]) -> Self {
        let candidates = source.users().into_iter().filter(|&user| !is_audit_user(user));
        let cohort =
            Self::of(source, shuffled(labelled_first(candidates, classes, MAX_FIT_USERS)).collect()).without_outliers();
        let points = FIT_POINTS.min(MAX_FIT_POINTS / cohort.users.len().max(1));
        let sessions = points.div_ceil(POINTS_PER_SESSION);
        Self {
            timeline: Series::gather(&cohort.users, &cohort.vectors, points, |user| source.timeline(user, points)),
            sessions: Series::gather(&cohort.users, &cohort.vectors, sessions, |user| source.sessions(user, sessions)),
            ..cohort
        }
    }

    /// Without the few vectors that are far longer than the rest, which would decide every mean and variance.
    pub fn without_outliers(&self) -> Self {
        let squares = self.vectors.iter().map(|vector| dot(vector, vector)).collect_vec();
        let median = squares.iter().copied().sorted_by(f32::total_cmp).nth(squares.len() / 2).unwrap_or(0.0);
        let usual = squares.iter().positions(|&square| square <= OUTLIER_LENGTH.powi(2) * median).collect_vec();
        let are_few = (squares.len() - usual.len()) * OUTLIERS_ONE_IN <= squares.len();
        self.select(&if are_few { usual } else { (0..squares.len()).collect() })
    }

    fn for_audit(source: &dyn VectorSource, users: Vec<UserKey>) -> Self {
        let cohort = Self::of(source, users);
        let timeline = |user| source.timeline(user, AUDIT_POINTS);
        Self { timeline: Series::gather(&cohort.users, &cohort.vectors, AUDIT_POINTS, timeline), ..cohort }
    }

    /// The vectors that these very users are served over time.
    pub fn own_series(&self) -> Series {
        let still = || Series { points: Points::with_whole_histories(self.vectors.clone()), per_user: 1 };
        self.timeline.as_ref().filter(|_| self.moves).cloned().unwrap_or_else(still)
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
            moves: self.moves,
            timeline: self.timeline.as_ref().map(|series| series.select(rows)),
            sessions: self.sessions.as_ref().map(|series| series.select(rows)),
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
            audit: Cohort::for_audit(source, shuffled(attacked.chain(ranked)).dedup().collect()),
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
