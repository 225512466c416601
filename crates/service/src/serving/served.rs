//! The only way from a user to a vector.
//!
//! Items score only a [`Served`], and only [`Served::of`] makes one, from the user's coverage. So no route can
//! score or show a vector without its user's modules.

use std::borrow::Cow;

use recuse_core::erasure::Erased;
use recuse_core::erasure::{NoiseKey, Stack};
use recuse_core::error::{Code, Result};
use recuse_models::Model;

use super::coverage::Coverage;
use super::erasures::Erasures;
use super::resolve::Resolved;

/// A user vector that has been through its user's modules.
pub struct Served<'a> {
    vector: Vec<f32>,
    erased: Vec<Erased>,
    stack: Option<&'a Stack>,
    model: &'a Model,
}

impl<'a> Served<'a> {
    pub(super) fn of(user: &Resolved, model: &'a Model, coverage: &Coverage, erasures: &'a Erasures) -> Result<Self> {
        let mut coverage = coverage.of(user.digest);
        coverage.erased.extend(user.preview);
        let erased = erasures.modules_for(coverage)?;
        let stack = erasures.stack(&erased)?;
        if let Some(Err(damage)) = user.stored.map(|stored| &stored.vector) {
            return Err(damage.clone());
        }
        let (key, base) = base_vector(model, user, stack)
            .ok_or_else(|| Code::NoVector.because("the active model has no vector for this user"))?;
        let vector = match stack {
            Some(stack) => stack.apply(key, &base),
            None => base.into_owned(),
        };
        Ok(Self { vector, erased, stack, model })
    }

    pub fn vector(&self) -> &[f32] {
        &self.vector
    }

    pub fn into_parts(self) -> (Vec<f32>, Vec<Erased>) {
        (self.vector, self.erased)
    }

    /// Whether the vector is a smooth function of the history, so that leaving an item out shows its effect.
    pub fn follows_history(&self) -> bool {
        self.model.follows_history() && self.stack.is_none_or(Stack::is_smooth)
    }
}

/// The caller's vector, the model's own, or else one from the history, with the key that `dp` draws its noise by.
fn base_vector<'a>(model: &Model, user: &Resolved<'a>, stack: Option<&Stack>) -> Option<(NoiseKey, Cow<'a, [f32]>)> {
    let stored = user.stored.filter(|_| user.session.is_none());
    let own = stored.and_then(|stored| Some((stored.key, stored.vector.as_ref().ok()?.as_deref()?)));
    // Sending the model's own vector must not draw a second noise for it.
    if let Some((key, vector)) = own.filter(|&(_, own)| user.sent.is_none_or(|sent| sent == own)) {
        return Some((key.into(), vector.into()));
    } else if let Some(sent) = user.sent {
        return Some((NoiseKey::folded_in(sent, user.digest), sent.into()));
    }

    let mut history = Cow::from(user.history());
    // Fold-in ignores order, but order changes the sum's last bits, which would draw fresh noise.
    if !model.follows_history() && (user.session.is_some() || stack.is_some_and(Stack::adds_noise)) {
        history.to_mut().sort_unstable();
    }
    let vector = model.encoder.encode(&model.items, stored.map(|stored| stored.key), &history)?;
    Some((NoiseKey::folded_in(&vector, user.digest), vector.into()))
}
