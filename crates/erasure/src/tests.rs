//! The erasers on made-up vectors, judged by the audit.

use itertools::Itertools;
use recuse_compute::{MatrixExt, TensorRng};
use recuse_core::audit::{Attacker, Audit, Channel, Limits};
use recuse_core::dataset::{
    Attribute, Classes, Histories, Holdout, ItemKey, Label, Points, Split, UserKey, UserVectors, VectorSource,
    is_audit_user,
};
use recuse_core::erasure::{Candidate, Eraser, Method, Overrides, Params};
use recuse_core::numeric::{Matrix, Rng, dot};
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, Scorer, TopK};

use crate::audit::Auditor;
use crate::cohort::{Cohort, Cohorts};
use crate::fit::{Fitted, Fitter, Member, rate};

const USERS: usize = 3000;
const DIM: usize = 8;

struct DotProducts(Matrix);

impl Scorer for DotProducts {
    fn item_vectors(&self) -> &Matrix {
        &self.0
    }

    fn search(&self, vectors: &[&[f32]], tops: &mut [TopK]) {
        for (vector, top) in vectors.iter().zip(tops) {
            top.push_all(self.0.iter().map(|item| dot(vector, item)), |_| true);
        }
    }

    fn scores_of(&self, vector: &[f32], items: &[ItemKey]) -> Vec<f32> {
        items.iter().map(|item| dot(vector, self.0.row(item.row()))).collect()
    }

    fn gradients(&self, _: &Matrix, items: &[ItemKey]) -> Matrix {
        self.0.select(items.iter().map(|item| item.row()))
    }
}

struct World {
    users: UserVectors,
    items: DotProducts,
    holdout: Holdout,
    histories: Histories,
    classes: Classes,
}

impl World {
    /// The second class lies further along the first axis, and is more spread out along the next two.
    /// `audit_seed` redraws the vectors and labels of the audit users alone.
    fn new(audit_seed: u64) -> Self {
        Self::drawn(audit_seed, |axis, class, rng| match axis {
            0 => rng.normal() + 3.0 * class,
            1 | 2 => rng.normal() * (0.6 + class),
            _ => rng.normal(),
        })
    }

    /// `value` is given an axis and the user's class.
    fn drawn(audit_seed: u64, value: fn(usize, f32, &mut Rng) -> f32) -> Self {
        let mut sources = [Rng::new(0), Rng::new(audit_seed)];
        let mut vectors = Vec::new();
        let mut labels = Vec::new();
        for user in (0..USERS).map(UserKey::at) {
            let rng = &mut sources[usize::from(is_audit_user(user))];
            let class = rng.below(2) as f32;
            vectors.push((0..DIM).map(|axis| value(axis, class, rng)).collect::<Vec<_>>());
            labels.push((user, Label::parse(&class.to_string()).unwrap().unwrap()));
        }
        let items = Matrix::from_tensor(&sources[0].normals(100, DIM as i64, 1.0));
        Self {
            users: UserVectors::new(Matrix::from_rows(DIM, vectors)),
            items: DotProducts(items),
            holdout: Holdout::default(),
            histories: Histories::new(vec![vec![ItemKey(0)]; USERS], 100),
            classes: Classes::new(&"class".parse().unwrap(), &Attribute::default(), &labels, |user| {
                !is_audit_user(user)
            })
            .unwrap(),
        }
    }

    fn ranking(&self) -> Option<RankingContext<'_>> {
        Some(RankingContext { scorer: &self.items, histories: &self.histories, holdout: &self.holdout, fold_in: None })
    }

    fn fit(&self, method: Method, params: Params) -> Fitted {
        self.fit_with(self.ranking(), method, params, &[Limits::default()])
    }

    fn fit_with(&self, ranking: Option<RankingContext>, method: Method, params: Params, limits: &[Limits]) -> Fitted {
        let config = &Overrides::new(Some(method), params).unwrap().config();
        let fitter = Fitter { cohort: &Cohort::for_fit(&self.users, &[]), ranking, progress: &Progress::default() };
        fitter.fit(&[Member::Labelled { config, classes: &self.classes, limits }]).unwrap()
    }

    fn audit(&self, eraser: &Eraser) -> Audit {
        audit(&self.users, &self.classes, self.ranking(), eraser)
    }

    fn erase(&self, method: Method) -> Audit {
        self.audit(&self.fit(method, Params::NONE).eraser)
    }

    /// Gives each user two withheld items, drawn from the softmax of their scores times `sharpness`.
    fn with_interactions(self, sharpness: f32) -> Self {
        let mut rng = Rng::new(7);
        let mut picks = |(user, vector): (UserKey, &[f32])| {
            let mut logit = |item: &[f32]| dot(vector, item) * sharpness - (-rng.uniform().ln()).ln();
            let logits = self.items.0.iter().map(&mut logit).enumerate();
            logits.k_largest_by(2, |a, b| a.1.total_cmp(&b.1)).map(move |(item, _)| (user, ItemKey::at(item)))
        };
        Self { holdout: Holdout::new(self.users.iter().flat_map(&mut picks).collect_vec(), false), ..self }
    }
}

fn audit(source: &dyn VectorSource, classes: &Classes, ranking: Option<RankingContext>, eraser: &Eraser) -> Audit {
    let cohorts = Cohorts::of(source, &[classes], ranking.map_or(&Holdout::default(), |ranking| ranking.holdout));
    Auditor::new(&cohorts, ranking, &[classes]).audit(eraser, &[], &Progress::default()).unwrap().remove(0)
}

#[test]
fn leace_stops_the_linear_attacker_and_pau_the_others_too() {
    let world = World::new(1);
    let leace = world.erase(Method::Leace);
    let pau = world.erase(Method::Pau);
    let linear = &leace.attackers[0];
    assert!(linear.before.auc.value > 0.95 && linear.after.auc.value < 0.56, "{linear:?}");
    assert!(leace.auc_after(Channel::Vectors).unwrap() > 0.8, "{:?}", leace.auc_after(Channel::Vectors));
    assert!(pau.auc_after(Channel::Vectors).unwrap() < 0.68, "{:?}", pau.auc_after(Channel::Vectors));
    assert!(
        pau.auc_before(Channel::Lists).unwrap() > 0.85
            && pau.auc_after(Channel::Lists).unwrap() < leace.auc_after(Channel::Lists).unwrap(),
        "{pau:?}"
    );
}

#[test]
fn the_papers_method_brings_the_rate_to_the_flood_level() {
    let world = World::new(1);
    for level in [2.5, 3.5] {
        // At the paper's lambda of 1, the pulls of R and of Rc all but cancel above the flood level.
        let params = Params { flood_level: Some(level), lambda: Some(3.0), learning_rate: Some(0.01), ..Params::NONE };
        let eraser = world.fit(Method::PauPaper, params).eraser;
        let served = Matrix::from_rows(DIM, world.users.iter().map(|(user, vector)| eraser.apply(user, vector)));
        let found = rate(&served.tensor()).double_value(&[]);
        assert!((found - level).abs() < 0.4, "{found} is not near {level}");
    }
}

#[test]
fn an_eraser_that_does_nothing_is_found_out() {
    let world = World::new(1);
    let found = world.audit(&Eraser { steps: Vec::new(), ..world.fit(Method::Leace, Params::NONE).eraser });
    assert!(found.auc_before(Channel::Vectors).unwrap() > 0.95, "{found:?}");
    assert_eq!(found.verdict.to_string(), "not_reduced");
    assert_eq!(
        (found.auc_after(Channel::Vectors), found.top10_overlap),
        (found.auc_before(Channel::Vectors), Some(1.0))
    );
    assert!(found.ndcg_kept.is_none() && found.unmeasured.contains_key("ndcg_kept"));
}

#[test]
fn a_fit_does_not_depend_on_the_audit_users_and_survives_storage() {
    let one = World::new(1);
    let other = World::new(2);
    assert_ne!(one.users, other.users);
    for (method, steps) in
        [(Method::Pau, None), (Method::Pau, Some(5)), (Method::PauPaper, Some(5)), (Method::Leace, None)]
    {
        let weights = one.fit(method, Params { steps, ..Params::default() }).eraser.save();
        let stored = Eraser::load(weights.clone(), DIM).unwrap();
        assert_eq!(other.fit(method, Params { steps, ..Params::default() }).eraser, stored);
        assert!(Eraser::load(weights, DIM + 1).is_err());
    }
}

#[test]
fn vectors_and_labels_are_enough_to_erase_and_the_audit_says_what_it_could_not_measure() {
    let world = World::new(1);
    let eraser = world.fit_with(None, Method::Pau, Params::NONE, &[Limits::default()]).eraser;
    let found = audit(&world.users, &world.classes, None, &eraser);
    assert!(
        found.auc_before(Channel::Vectors).unwrap() > 0.95 && found.auc_after(Channel::Vectors).unwrap() < 0.68,
        "{found:?}"
    );
    assert_eq!((found.auc_after(Channel::Lists), found.ndcg_kept), (None, None));
    assert!(found.unmeasured["list_auc_after"].contains("no item vectors"), "{found:?}");
}

#[test]
fn pau_is_not_clearly_worse_than_leace_where_the_classes_differ_only_in_their_means() {
    let world = World::drawn(1, |axis, class, rng| rng.normal() + if axis == 0 { 8.0 * class } else { 0.0 });
    let [leace, pau] = [Method::Leace, Method::Pau].map(|method| world.erase(method));
    assert!(pau.auc_before(Channel::Vectors).unwrap() > 0.999, "{pau:?}");
    let [leace, pau] = [leace, pau].map(|audit| audit.auc_after(Channel::Vectors).unwrap());
    assert!(pau < leace + 0.02, "{pau} against {leace}");
}

#[test]
fn pau_keeps_the_simplest_candidate_that_leaves_nothing() {
    let shift =
        World::drawn(1, |axis, class, rng| if axis == 0 { 0.2 * (rng.normal() + 2.0 * class) } else { rng.normal() });
    let spread = World::drawn(1, |axis, class, rng| rng.normal() * if axis < 2 { 0.1 + 0.15 * class } else { 1.0 });
    for (world, expected) in [(shift, Candidate::Leace), (spread, Candidate::Subspace)] {
        let world = world.with_interactions(1.0);
        let fitted = world.fit(Method::Pau, Params::NONE);
        let found = world.audit(&fitted.eraser);
        assert_eq!((fitted.chosen, fitted.has_spent_on), (Some(expected), false));
        let [before, after] =
            [found.auc_before(Channel::Vectors), found.auc_after(Channel::Vectors)].map(Option::unwrap);
        assert!(
            before > 0.78 && after < 0.57 && found.ndcg_kept.unwrap().value > 0.9,
            "{expected}: {before} to {after}"
        );
    }
}

#[test]
fn the_network_spends_its_budget_however_sharp_the_users_tastes_are_and_more_only_down_to_the_limit() {
    let params = Params { steps: Some(1000), ..Params::NONE };
    let floor = [Limits { min_ndcg_kept: Some(0.75), ..Limits::default() }];
    for (sharpness, limits, expected) in [(0.3, &[][..], 0.87), (1.5, &[], 0.87), (1.5, &floor, 0.79)] {
        let world = World::new(1).with_interactions(sharpness);
        let fitted = world.fit_with(world.ranking(), Method::Pau, params, limits);
        assert_eq!((fitted.chosen, fitted.has_spent_on), (Some(Candidate::Network), !limits.is_empty()));
        let kept = world.audit(&fitted.eraser).ndcg_kept.unwrap();
        assert!(kept.low - 0.01 < expected && expected < kept.high + 0.01, "{sharpness}: {kept:?}");
    }
}

/// A user's vectors move about a mean that tells the class. Their first two axes also move together in one class, and
/// against each other in the other, which only shows once that mean is taken off.
struct Moving<'a>(&'a World);

impl VectorSource for Moving<'_> {
    fn dim(&self) -> usize {
        DIM
    }

    fn users(&self) -> Vec<UserKey> {
        self.0.users.users()
    }

    fn vector(&self, user: UserKey) -> Option<Vec<f32>> {
        self.0.users.vector(user)
    }

    fn moves(&self) -> bool {
        true
    }

    fn timeline(&self, user: UserKey, count: usize) -> Option<Points> {
        let mut rng = Rng::new(user.0.into());
        let sign = 2.0 * self.0.classes.of(user)? as f32 - 1.0;
        let mean = self.vector(user)?;
        let point = |_| {
            let shared = rng.normal();
            let moves = [shared, shared * sign].into_iter().chain(std::iter::repeat_with(|| rng.normal()));
            std::iter::zip(&mean, moves).map(|(mean, step)| mean + 0.05 * step).collect_vec()
        };
        Some(Points::with_whole_histories(Matrix::from_rows(DIM, (0..count).map(point))))
    }
}

#[test]
fn the_series_attacker_sees_how_a_users_vectors_vary_where_pooling_sees_nothing() {
    let world = World::drawn(1, |axis, class, rng| rng.normal() + if axis == DIM - 1 { 2.0 * class } else { 0.0 });
    let found = audit(&Moving(&world), &world.classes, None, &world.fit(Method::Leace, Params::NONE).eraser);
    let aucs = |name| {
        found.attackers.iter().find(|one| one.name == name).map(|one| [one.before.auc.value, one.after.auc.value])
    };
    let [pooled_before, pooled] = aucs(Attacker::RepeatedTaught).unwrap();
    let [_, series] = aucs(Attacker::RepeatedSeries).unwrap();
    assert!(pooled_before > 0.85 && pooled < 0.6 && series > 0.9, "{pooled_before} to {pooled}, and {series}");
    assert_eq!(found.auc_after(Channel::Repeated), Some(series));
}

#[test]
fn however_many_users_there_are_those_with_withheld_items_are_ranked() {
    let users = 400_000;
    let histories = Histories::new(vec![(0..4).map(ItemKey).collect(); users], 4);
    let holdout = Split::for_audits(&histories).holdout();
    let cohorts = Cohorts::of(&UserVectors::new(Matrix::new(users, 1, vec![1.0; users])), &[], &holdout);
    let ranked = cohorts.audit.users.iter().filter(|&&user| !holdout.of(user).is_empty()).count();
    assert!(ranked > 6000 && ranked == holdout.users().len(), "{ranked}");
    assert!(cohorts.audit.users.len() >= 30_000 && cohorts.audit.users.iter().all(|&user| is_audit_user(user)));
}
