//! Which users a fit may see, and which are kept for its audit.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Classes, Holdout, Points, UserKey, VectorSource, is_audit_user};
use recuse_core::erasure::Step;
use recuse_core::numeric::{Matrix, dot, mix};
use tch::Tensor;

use crate::series::Series;

/// One fit user in this many is held out from the candidates of a fit, which are then compared on them.
const HELD_OUT_ONE_IN: usize = 5;
const ORDER_SALT: u64 = 0xA0D1_7003;
/// These bound the time and the memory of a job, however many users there are.
const MAX_FIT_USERS: usize = 50_000;
const MAX_AUDIT_USERS: usize = 30_000;
const MAX_RANKED_USERS: usize = 10_000;

/// How many of a user's answers an attacker pools.
pub const AUDIT_POINTS: usize = 16;
/// A fit takes this many vectors from each user's timeline, or fewer to stay under `MAX_FIT_POINTS`.
const FIT_POINTS: usize = 32;
const MAX_FIT_POINTS: usize = 131_072;
/// A timeline of all users holds at most this many numbers, which is 128 MB. That bounds a job's memory for wide vectors.
const MAX_TIMELINE_VALUES: usize = 1 << 25;
const POINTS_PER_SESSION: usize = 8;

/// A vector that is this many times as long as the median is an outlier, unless over one in so many is.
const OUTLIER_LENGTH: f32 = 20.0;
const OUTLIERS_ONE_IN: usize = 50;

/// Users with their unerased vectors.
#[derive(Clone)]
pub struct Cohort {
    pub users: Vec<UserKey>,
    pub vectors: Matrix,
    /// Whether the users' own vectors change with time. If not, the timeline is that of new users with their histories.
    pub moves: bool,
    pub timeline: Option<Series>,
    /// Only a fit has these two.
    pub sessions: Option<Series>,
    pub variants: Option<Series>,
}

impl Cohort {
    pub fn new(users: Vec<UserKey>, vectors: Matrix) -> Self {
        Self { users, vectors, moves: false, timeline: None, sessions: None, variants: None }
    }

    /// All of `users` have a vector in `source`.
    pub fn of(source: &dyn VectorSource, users: Vec<UserKey>) -> Self {
        let vectors: Option<Vec<_>> = users.par_iter().map(|&user| source.vector(user)).collect();
        let vectors = Matrix::from_rows(source.dim(), vectors.expect("the users have vectors"));
        Self { moves: source.moves(), ..Self::new(users, vectors) }
    }

    /// The users whom an eraser may be fitted on.
    pub fn for_fit(source: &dyn VectorSource, classes: &[&Classes]) -> Self {
        let candidates = shuffled(source.users().into_iter().filter(|&user| !is_audit_user(user)));
        let users = shuffled(labelled_first(&candidates, |user| user, classes, MAX_FIT_USERS));
        let cohort = Self::of(source, users).without_outliers();
        let all_points = MAX_FIT_POINTS.min(MAX_TIMELINE_VALUES / source.dim());
        let points = (all_points / cohort.users.len().max(1)).clamp(1, FIT_POINTS);
        let sessions = points.div_ceil(POINTS_PER_SESSION);
        Self {
            timeline: Series::gather(&cohort.users, &cohort.vectors, points, |user| source.timeline(user, points)),
            sessions: Series::gather(&cohort.users, &cohort.vectors, sessions, |user| source.sessions(user, sessions)),
            variants: Series::gather(&cohort.users, &cohort.vectors, points, |user| source.variants(user, points)),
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

    fn with_timelines(source: &dyn VectorSource, users: Vec<UserKey>) -> Self {
        let cohort = Self::of(source, users);
        let timeline = |user| source.timeline(user, AUDIT_POINTS);
        Self { timeline: Series::gather(&cohort.users, &cohort.vectors, AUDIT_POINTS, timeline), ..cohort }
    }

    /// The vectors that these very users are served over time.
    pub fn own_series(&self) -> Series {
        let still = || Series { points: Points::with_whole_histories(self.vectors.clone()).into(), per_user: 1 };
        self.timeline.clone().filter(|_| self.moves).unwrap_or_else(still)
    }

    /// The places of the users whom a fit's candidates learn from, and of those whom they are compared on.
    pub fn split(&self) -> [Range<usize>; 2] {
        let training = self.users.len() - self.users.len() / HELD_OUT_ONE_IN;
        [0..training, training..self.users.len()]
    }

    /// What `steps` make of the vectors.
    pub fn through(&self, steps: &[Step]) -> Matrix {
        let erase = |(&user, vector): (&UserKey, &[f32])| Step::apply_all(steps, user.into(), vector);
        Matrix::from_rows(self.vectors.dim(), self.users.iter().zip(self.vectors.iter()).map(erase))
    }

    /// With `steps` applied to every kind of vector.
    pub fn after(&self, steps: &[Step]) -> Self {
        Self {
            users: self.users.clone(),
            vectors: self.through(steps),
            moves: self.moves,
            timeline: self.timeline.as_ref().map(|series| series.after(steps)),
            sessions: self.sessions.as_ref().map(|series| series.after(steps)),
            variants: self.variants.as_ref().map(|series| series.after(steps)),
        }
    }

    fn select(&self, rows: &[usize]) -> Self {
        Self {
            users: rows.iter().map(|&row| self.users[row]).collect(),
            vectors: self.vectors.select(rows.iter().copied()),
            moves: self.moves,
            timeline: self.timeline.as_ref().map(|series| series.thinned(rows, series.per_user)),
            sessions: self.sessions.as_ref().map(|series| series.thinned(rows, series.per_user)),
            variants: self.variants.as_ref().map(|series| series.thinned(rows, series.per_user)),
        }
    }

    /// The vectors of those who have a class, and their memberships.
    pub fn labelled(&self, classes: &Classes) -> (Tensor, Tensor) {
        let (rows, _) = classes.among(&self.users);
        (self.vectors.select(rows).tensor(), classes.memberships(&self.users).tensor())
    }
}

/// Each is in a fixed random order, but the audit users who have a class come first.
pub struct Cohorts {
    pub fit: Cohort,
    pub audit: Cohort,
    /// The first of the audit users, with their timelines.
    pub watched: Cohort,
}

impl Cohorts {
    /// The audit takes users with a class, to attack, and users with interactions in `holdout`, to rank.
    pub fn of(source: &dyn VectorSource, classes: &[&Classes], holdout: &Holdout) -> Self {
        let audit_users = shuffled(source.users().into_iter().filter(|&user| is_audit_user(user)));
        let attacked = labelled_first(&audit_users, |user| user, classes, MAX_AUDIT_USERS);
        let ranked = audit_users.iter().filter(|&&user| !holdout.of(user).is_empty()).take(MAX_RANKED_USERS);
        let labelled = attacked.iter().take_while(|&&user| classes.iter().any(|classes| classes.of(user).is_some()));
        let watched = labelled.copied().take(MAX_TIMELINE_VALUES / (AUDIT_POINTS * source.dim())).collect();
        Self {
            fit: Cohort::for_fit(source, classes),
            audit: Cohort::of(source, attacked.iter().chain(ranked).copied().unique().collect()),
            watched: Cohort::with_timelines(source, watched),
        }
    }
}

fn shuffled(users: impl IntoIterator<Item = UserKey>) -> Vec<UserKey> {
    users.into_iter().sorted_by_cached_key(|user| mix(ORDER_SALT, user.0.into())).collect()
}

/// The first `count` of `candidates`, but those whose user has a class go first. The attributes take turns, so that one
/// with few labels is not crowded out.
pub fn labelled_first<T: Copy>(
    candidates: &[T],
    user_of: impl Fn(T) -> UserKey,
    attributes: &[&Classes],
    count: usize,
) -> Vec<T> {
    let mut turns = vec![usize::MAX; candidates.len()];
    for classes in attributes {
        let labelled = candidates.iter().positions(|&candidate| classes.of(user_of(candidate)).is_some());
        labelled.enumerate().for_each(|(turn, place)| turns[place] = turns[place].min(turn));
    }
    (0..candidates.len()).sorted_by_key(|&place| turns[place]).take(count).map(|place| candidates[place]).collect()
}
