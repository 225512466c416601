//! The erasers on made-up vectors, judged by the audit.

use std::sync::Arc;

use recuse_compute::{MatrixExt, TensorRng};
use recuse_core::audit::Audit;
use recuse_core::dataset::{
    Attribute, Classes, Histories, Holdout, ItemKey, Label, UserKey, UserVectors, is_audit_user,
};
use recuse_core::erasure::{Eraser, Guard, Method, Overrides, Params, Stack};
use recuse_core::numeric::{Matrix, Rng, dot};
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, Scorer, TopK};

use crate::audit::Auditor;
use crate::cohort::Cohorts;
use crate::fit::{fit_eraser, fit_guard, rate};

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
        let mut sources = [Rng::new(0), Rng::new(audit_seed)];
        let mut vectors = Vec::new();
        let mut labels = Vec::new();
        for user in (0..USERS).map(UserKey::at) {
            let rng = &mut sources[usize::from(is_audit_user(user))];
            let class = rng.below(2) as f32;
            let value = |axis| match axis {
                0 => rng.normal() + 3.0 * class,
                1 | 2 => rng.normal() * (0.6 + class),
                _ => rng.normal(),
            };
            vectors.push((0..DIM).map(value).collect::<Vec<_>>());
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
        Some(RankingContext { scorer: &self.items, histories: &self.histories, holdout: &self.holdout })
    }

    fn fit(&self, method: Method, params: Params) -> (Eraser, Guard) {
        let config = Overrides::new(Some(method), params).unwrap().config();
        let cohort = Cohorts::of(&self.users, &[]).fit;
        let eraser = fit_eraser(&config, &cohort, &self.classes, self.ranking(), &Progress::default()).unwrap();
        let guard = fit_guard(&cohort, &[(&eraser, &self.classes)]);
        (eraser, guard)
    }

    fn audit(&self, stack: &Stack) -> Audit {
        let cohorts = &Cohorts::of(&self.users, &[]);
        Auditor { cohorts, classes: &self.classes, ranking: self.ranking() }.audit(stack, &Progress::default()).unwrap()
    }

    fn erase(&self, method: Method) -> Audit {
        let (eraser, guard) = self.fit(method, Params::default());
        self.audit(&Stack::new(vec![Arc::new(eraser)], guard))
    }
}

#[test]
fn leace_stops_the_linear_attacker_and_pau_the_others_too() {
    let world = World::new(1);
    let leace = world.erase(Method::Leace);
    let pau = world.erase(Method::Pau);
    let linear = &leace.attackers[0];
    assert!(linear.before.auc.value > 0.95 && linear.after.auc.value < 0.56, "{linear:?}");
    assert!(leace.attack_auc_after.unwrap() > 0.8, "{:?}", leace.attack_auc_after);
    assert!(pau.attack_auc_after.unwrap() < 0.68, "{:?}", pau.attack_auc_after);
    assert!(
        pau.list_auc_before.unwrap() > 0.85 && pau.list_auc_after.unwrap() < leace.list_auc_after.unwrap(),
        "{pau:?}"
    );
}

#[test]
fn the_papers_method_brings_the_rate_to_the_flood_level() {
    let world = World::new(1);
    for level in [2.5, 3.5] {
        // At the paper's lambda of 1, the pulls of R and of Rc all but cancel above the flood level.
        let params = Params { flood_level: Some(level), lambda: Some(3.0), learning_rate: Some(0.01), ..Params::NONE };
        let (eraser, guard) = world.fit(Method::PauPaper, params);
        let stack = Stack::new(vec![Arc::new(eraser)], guard);
        let served = Matrix::from_rows(DIM, world.users.iter().map(|(user, vector)| stack.apply(user, vector)));
        let found = rate(&served.tensor()).double_value(&[]);
        assert!((found - level).abs() < 0.4, "{found} is not near {level}");
    }
}

#[test]
fn an_eraser_that_does_nothing_is_found_out() {
    let world = World::new(1);
    let found = world.audit(&Stack::new(Vec::new(), fit_guard(&Cohorts::of(&world.users, &[]).fit, &[])));
    assert!(found.attack_auc_before.unwrap() > 0.95, "{found:?}");
    assert_eq!(found.verdict.to_string(), "not_reduced");
    assert_eq!((found.attack_auc_after, found.top10_overlap), (found.attack_auc_before, Some(1.0)));
    assert!(found.ndcg_kept.is_none() && found.unmeasured.contains_key("ndcg_kept"));
}

#[test]
fn a_fit_does_not_depend_on_the_audit_users_and_survives_storage() {
    let one = World::new(1);
    let other = World::new(2);
    assert_ne!(one.users, other.users);
    for (method, steps) in [(Method::Pau, Some(5)), (Method::PauPaper, Some(5)), (Method::Leace, None)] {
        let (eraser, guard) = one.fit(method, Params { steps, ..Params::default() });
        let stored = (Eraser::load(eraser.save(), DIM).unwrap(), Guard::load(guard.save(), DIM).unwrap());
        assert_eq!(other.fit(method, Params { steps, ..Params::default() }), stored);
        assert!(Guard::load(guard.save(), DIM + 1).is_err());
    }
}

#[test]
fn vectors_and_labels_are_enough_to_erase_and_the_audit_says_what_it_could_not_measure() {
    let World { users, classes, .. } = World::new(1);
    let cohorts = Cohorts::of(&users, &[&classes]);
    let progress = Progress::default();
    let eraser = fit_eraser(&Overrides::default().config(), &cohorts.fit, &classes, None, &progress).unwrap();
    let guard = fit_guard(&cohorts.fit, &[(&eraser, &classes)]);

    let auditor = Auditor { cohorts: &cohorts, classes: &classes, ranking: None };
    let found = auditor.audit(&Stack::new(vec![Arc::new(eraser)], guard), &progress).unwrap();
    assert!(found.attack_auc_before.unwrap() > 0.95 && found.attack_auc_after.unwrap() < 0.68, "{found:?}");
    assert_eq!((found.list_auc_after, found.ndcg_kept), (None, None));
    assert!(found.unmeasured["list_auc_after"].contains("no item vectors"), "{found:?}");
}
