//! The erasers on made-up vectors, judged by the audit.

use std::sync::Arc;

use super::*;
use crate::audit::{Audit, audit};
use crate::dataset::{Attribute, Classes, Histories, ItemKey, Label, UserKey};
use crate::models::{Model, Rule, Scorer};
use crate::numeric::{Draws, Matrix, Progress};

const USERS: usize = 3000;
const WIDTH: usize = 8;

struct World {
    model: Model,
    histories: Histories,
    classes: Classes,
}

impl World {
    /// The second class lies further along the first axis, and is more spread out along the next two.
    /// `audit_seed` redraws the vectors and labels of the audit users alone.
    fn new(audit_seed: u64) -> Self {
        let mut sources = [Draws::new(0), Draws::new(audit_seed)];
        let (mut vectors, mut labels) = (Vec::new(), Vec::new());
        for user in (0..USERS).map(UserKey::at) {
            let draws = &mut sources[usize::from(is_audit_user(user))];
            let class = draws.below(2) as f32;
            let value = |axis| match axis {
                0 => draws.normal() + 3.0 * class,
                1 | 2 => draws.normal() * (0.6 + class),
                _ => draws.normal(),
            };
            vectors.push((0..WIDTH).map(value).collect::<Vec<_>>());
            labels.push((user, Label::parse(&class.to_string()).unwrap().unwrap()));
        }
        let items = Matrix::from_tensor(&sources[0].normals(100, WIDTH as i64, 1.0));
        Self {
            model: Model::new(Matrix::from_rows(WIDTH, vectors), Scorer::new(items, Rule::Dot), Default::default()),
            histories: Histories::new(vec![vec![ItemKey(0)]; USERS], 100),
            classes: Classes::new(&"class".parse().unwrap(), &Attribute::default(), &labels, |user| {
                !is_audit_user(user)
            })
            .unwrap(),
        }
    }

    fn base(&self) -> Base<'_> {
        Base { model: &self.model, histories: &self.histories }
    }

    fn fit(&self, method: Method, params: Params) -> (Eraser, Guard) {
        let (recipe, cohort) = (Choice::new(Some(method), params).unwrap().recipe(), Cohorts::of(&self.model, &[]).fit);
        let eraser = Eraser::fit(&recipe, self.base(), &cohort, &self.classes, &Progress::default()).unwrap();
        let guard = Guard::fit(&cohort, &[(&eraser, &self.classes)]);
        (eraser, guard)
    }

    fn audit(&self, stack: &Stack) -> Audit {
        audit(self.base(), &Cohorts::of(&self.model, &[]), &self.classes, stack, &Progress::default()).unwrap()
    }

    fn erase(&self, method: Method) -> Audit {
        let (eraser, guard) = self.fit(method, Params::default());
        self.audit(&Stack::new(vec![Arc::new(eraser)], guard))
    }
}

#[test]
fn leace_stops_the_linear_attacker_and_pau_the_others_too() {
    let world = World::new(1);
    let (leace, pau) = (world.erase(Method::Leace), world.erase(Method::Pau));
    let linear = &leace.attackers[0];
    assert!(linear.before.auc.value > 0.95 && linear.after.auc.value < 0.56, "{linear:?}");
    assert!(leace.attack_auc_after.unwrap() > 0.8, "{:?}", leace.attack_auc_after);
    assert!(pau.attack_auc_after.unwrap() < 0.68, "{:?}", pau.attack_auc_after);
    assert!(pau.list_auc_before.unwrap() > 0.85 && pau.list_auc_after < leace.list_auc_after, "{pau:?}");
}

#[test]
fn the_papers_method_brings_the_rate_to_the_flood_level() {
    let world = World::new(1);
    for level in [2.5, 3.5] {
        // At the paper's lambda of 1, the pulls of R and of Rc all but cancel above the flood level.
        let params = Params { flood_level: Some(level), lambda: Some(3.0), learning_rate: Some(0.01), ..Params::NONE };
        let (eraser, guard) = world.fit(Method::PauPaper, params);
        let stack = Stack::new(vec![Arc::new(eraser)], guard);
        let served =
            Matrix::from_rows(WIDTH, world.model.users().map(|(user, vector)| stack.apply(user, vector).into_vector()));
        let found = rate::rate(&served.tensor()).double_value(&[]);
        assert!((found - level).abs() < 0.4, "{found} is not near {level}");
    }
}

#[test]
fn an_eraser_that_does_nothing_is_found_out() {
    let found = World::new(1).audit(&Stack::default());
    assert_eq!(found.verdict.to_string(), "not_reduced");
    assert_eq!((found.attack_auc_after, found.top10_overlap), (found.attack_auc_before, Some(1.0)));
    assert!(found.ndcg_kept.is_none() && found.unmeasured.contains_key("ndcg_kept"));
}

#[test]
fn a_fit_does_not_depend_on_the_audit_users_and_survives_storage() {
    let (one, other) = (World::new(1), World::new(2));
    assert_ne!(one.model, other.model);
    for (method, steps) in [(Method::Pau, Some(5)), (Method::PauPaper, Some(5)), (Method::Leace, None)] {
        let (eraser, guard) = one.fit(method, Params { steps, ..Params::default() });
        let stored = (Eraser::load(eraser.save(), WIDTH).unwrap(), Guard::load(guard.save(), WIDTH).unwrap());
        assert_eq!(other.fit(method, Params { steps, ..Params::default() }), stored);
        assert!(Guard::load(guard.save(), WIDTH + 1).is_err());
    }
}
