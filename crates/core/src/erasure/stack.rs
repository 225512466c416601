use std::sync::Arc;

use super::eraser::Eraser;
use super::joint::Joint;
use super::noise::NoiseKey;
use super::residual::Residual;
use crate::dataset::UserVectors;

/// All that one combination of modules does to a user.
#[derive(Clone)]
pub struct Stack {
    /// In the order of their attributes' names.
    erasers: Vec<Arc<Eraser>>,
    joint: Arc<Joint>,
}

impl Stack {
    pub fn new(mut erasers: Vec<Arc<Eraser>>, joint: Joint) -> Self {
        if joint.network.is_some() {
            erasers.retain(|eraser| !eraser.is_pau());
        }
        Self { erasers, joint: Arc::new(joint) }
    }

    pub fn apply(&self, key: impl Into<NoiseKey>, base: &[f32]) -> Vec<f32> {
        let key = key.into();
        let mut vector = base.to_vec();
        self.erasers.iter().for_each(|eraser| eraser.apply(key, &mut vector));
        self.joint.network.iter().for_each(|network| network.apply(&mut vector));
        self.joint.guard.apply(&mut vector);
        vector
    }

    pub fn apply_to_all(&self, users: &UserVectors) -> UserVectors {
        let mut erased = users.clone();
        users.iter().for_each(|(user, vector)| erased.set(user, &self.apply(user, vector)));
        erased
    }

    /// In the order in which they are applied, before the joint part.
    pub fn erasers(&self) -> impl Iterator<Item = &Eraser> {
        self.erasers.iter().map(Arc::as_ref)
    }

    pub fn joint(&self) -> &Joint {
        &self.joint
    }

    /// Whether a small change of a vector gives a small change of the erased one.
    pub fn is_smooth(&self) -> bool {
        let own =
            self.erasers().filter_map(|eraser| if let Eraser::Pau(network) = eraser { Some(network) } else { None });
        !self.adds_noise() && own.chain(&self.joint.network).all(Residual::is_smooth)
    }

    /// Whether a `dp` module is among them.
    pub fn adds_noise(&self) -> bool {
        self.erasers().any(|eraser| matches!(eraser, Eraser::Dp(_)))
    }

    pub fn is_capped(&self) -> bool {
        self.joint.guard.capped
    }
}

/// For one module alone.
impl From<(Eraser, Joint)> for Stack {
    fn from((eraser, joint): (Eraser, Joint)) -> Self {
        Self::new(vec![eraser.into()], joint)
    }
}
