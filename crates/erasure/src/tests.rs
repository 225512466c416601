//! The erasers on made-up vectors, judged by the audit.

use std::sync::Arc;

use recuse_compute::{MatrixExt, TensorRng};
use recuse_core::audit::{Audit, Channel};
use recuse_core::dataset::{
    Attribute, Classes, Histories, Holdout, ItemKey, Label, Split, UserKey, UserVectors, is_audit_user,
};
use recuse_core::erasure::{Eraser, Joint, Method, Overrides, Params, Stack};
use recuse_core::numeric::{Matrix, Moments, Rng, dot};
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, Scorer, TopK};

use crate::audit::Auditor;
use crate::cohort::{Cohort, Cohorts};
use crate::fit::{Fitter, fit_guard, rate};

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

    fn fit(&self, method: Method, params: Params) -> (Eraser, Joint) {
        let config = Overrides::new(Some(method), params).unwrap().config();
        let cohort = Cohort::for_fit(&self.users, &[]);
        let fitter = Fitter { cohort: &cohort, ranking: self.ranking(), progress: &Progress::default() };
        fitter.module(&config, &self.classes).unwrap()
    }

    fn audit(&self, stack: &Stack) -> Audit {
        let cohorts = &Cohorts::of(&self.users, &[], &self.holdout);
        Auditor { cohorts, classes: &self.classes, ranking: self.ranking() }
            .audit(stack, &[], &Progress::default())
            .unwrap()
    }

    fn erase(&self, method: Method) -> Audit {
        self.audit(&self.fit(method, Params::NONE).into())
    }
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
        let (eraser, joint) = world.fit(Method::PauPaper, params);
        let stack = Stack::new(vec![Arc::new(eraser)], joint);
        let served = Matrix::from_rows(DIM, world.users.iter().map(|(user, vector)| stack.apply(user, vector)));
        let found = rate(&served.tensor()).double_value(&[]);
        assert!((found - level).abs() < 0.4, "{found} is not near {level}");
    }
}

#[test]
fn an_eraser_that_does_nothing_is_found_out() {
    let world = World::new(1);
    let found = world.audit(&Stack::new(
        Vec::new(),
        Joint {
            network: None,
            guard: fit_guard(&world.users.matrix().tensor(), &[]),
            concept: Matrix::zeros(0, DIM),
            main_axes: Matrix::zeros(0, DIM),
            fitted_on: Moments::new(DIM),
        },
    ));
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
    for (method, steps) in [(Method::Pau, Some(5)), (Method::PauPaper, Some(5)), (Method::Leace, None)] {
        let (eraser, joint) = one.fit(method, Params { steps, ..Params::default() });
        let stored = (Eraser::load(eraser.save(), DIM).unwrap(), Joint::load(joint.save(), DIM).unwrap());
        assert_eq!(other.fit(method, Params { steps, ..Params::default() }), stored);
        assert!(Joint::load(joint.save(), DIM + 1).is_err());
    }
}

#[test]
fn vectors_and_labels_are_enough_to_erase_and_the_audit_says_what_it_could_not_measure() {
    let World { users, classes, .. } = World::new(1);
    let cohorts = Cohorts::of(&users, &[&classes], &Holdout::default());
    let progress = Progress::default();
    let fitter = Fitter { cohort: &cohorts.fit, ranking: None, progress: &progress };
    let (eraser, joint) = fitter.module(&Overrides::default().config(), &classes).unwrap();

    let auditor = Auditor { cohorts: &cohorts, classes: &classes, ranking: None };
    let found = auditor.audit(&Stack::new(vec![Arc::new(eraser)], joint), &[], &progress).unwrap();
    assert!(
        found.auc_before(Channel::Vectors).unwrap() > 0.95 && found.auc_after(Channel::Vectors).unwrap() < 0.68,
        "{found:?}"
    );
    assert_eq!((found.auc_after(Channel::Lists), found.ndcg_kept), (None, None));
    assert!(found.unmeasured["list_auc_after"].contains("no item vectors"), "{found:?}");
}

#[test]
fn pau_is_close_to_leace_where_the_classes_differ_only_in_their_means() {
    let world = World::drawn(1, |axis, class, rng| rng.normal() + if axis == 0 { 8.0 * class } else { 0.0 });
    let [leace, pau] = [Method::Leace, Method::Pau].map(|method| world.erase(method));
    assert!(pau.auc_before(Channel::Vectors).unwrap() > 0.999, "{pau:?}");
    let [leace, pau] = [leace, pau].map(|audit| audit.auc_after(Channel::Vectors).unwrap());
    // `pau` trades a little of the gap for accuracy, where `leace` removes the whole direction.
    assert!(pau < leace + 0.07, "{pau} against {leace}");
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
