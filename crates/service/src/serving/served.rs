//! The only way from a user to a vector.
//!
//! Items score only a [`Served`], and only [`Served::of`] makes one, from the user's coverage. So no route can
//! score or show a vector without its user's modules.

use std::borrow::Cow;
use std::sync::Arc;

use recuse_core::dataset::{History, ItemKey, UserKey};
use recuse_core::erasure::{Erased, Eraser, NoiseKey};
use recuse_core::error::{Code, Result};
use recuse_models::{ItemIndex, ItemVectors, Model};

use super::coverage::Coverage;
use super::erasures::Erasures;
use super::new_index::NewIndex;
use super::resolve::Resolved;
use super::served_model::ServedModel;
use super::user::Remembered;
use crate::trace::Stage;

/// A user vector that has been through its user's modules.
pub struct Served<'a> {
    made: Arc<Remembered>,
    eraser: Option<&'a Eraser>,
    model: &'a Model,
}

impl<'a> Served<'a> {
    pub(super) fn of(
        user: &Resolved,
        ServedModel { version, model, new_items, .. }: &'a ServedModel,
        coverage: &Coverage,
        erasures: &'a Erasures,
    ) -> Result<Self> {
        let mut coverage = coverage.of(user.digest);
        coverage.erased.extend(user.preview);
        let erased = erasures.modules_for(coverage)?;
        let eraser = erasures.eraser(&erased)?;
        let own = user.stored.map(|stored| stored.vector_in(*version)).transpose()?.flatten();
        let keeper = user.stored.filter(|_| !user.is_steered());
        let is_current = |made: &Arc<Remembered>| {
            made.model_version == *version
                && made.erased == erased
                && made.generation.is_none_or(|then| then == new_items.generation)
        };
        if let Some(made) = keeper.and_then(|user| user.remembered().clone()).filter(is_current) {
            return Ok(Self { made, eraser, model });
        }

        // A new item moves when it is placed or edited, and each move would draw fresh noise.
        let new = Some(&new_items.index).filter(|_| !eraser.is_some_and(Eraser::adds_noise));
        let base = Stage::Vector.time(|| base_vector(model, &Inputs { trained: &model.items, new }, user, own, eraser));
        let (key, base) = base.ok_or_else(|| Code::NoVector.because("the active model has no vector for this user"))?;
        let vector = match eraser {
            Some(eraser) => Stage::Erasure.time(|| eraser.apply(key, &base)),
            None => base.into_owned(),
        };
        let has_new_item = keeper.is_some_and(|user| user.history().inputs().any(|item| !model.items.knows(item)));
        let made = Arc::new(Remembered {
            vector,
            model_version: *version,
            erased,
            generation: has_new_item.then_some(new_items.generation),
        });
        keeper.inspect(|user| *user.remembered() = Some(made.clone()));
        Ok(Self { made, eraser, model })
    }

    pub fn vector(&self) -> &[f32] {
        &self.made.vector
    }

    pub fn erased(&self) -> &[Erased] {
        &self.made.erased
    }

    /// Whether the vector is a smooth function of the history, so that leaving an item out shows its effect.
    pub fn follows_history(&self) -> bool {
        self.model.follows_history() && self.eraser.is_none_or(Eraser::is_smooth)
    }
}

/// The items that go into a user's vector.
struct Inputs<'a> {
    trained: &'a ItemIndex,
    new: Option<&'a NewIndex>,
}

impl ItemVectors for Inputs<'_> {
    #[inline]
    fn vector_of(&self, item: ItemKey) -> Option<&[f32]> {
        self.trained.vector_of(item).or_else(|| Some(self.new?.row(item)?.0))
    }
}

/// The caller's vector, the model's `own`, or else one from the history, with the key that `dp` draws its noise by.
fn base_vector<'a>(
    model: &Model,
    items: &Inputs,
    user: &Resolved<'a>,
    own: Option<(UserKey, &'a [f32])>,
    eraser: Option<&Eraser>,
) -> Option<(NoiseKey, Cow<'a, [f32]>)> {
    let stored = user.stored.filter(|_| user.session.is_none());
    let own = own.filter(|_| user.session.is_none());
    // Sending the model's own vector must not draw a second noise for it.
    if let Some((key, vector)) = own.filter(|&(_, own)| user.sent.is_none_or(|sent| sent == own)) {
        return Some((key.into(), vector.into()));
    } else if let Some(sent) = user.sent {
        return Some((NoiseKey::folded_in(sent, user.digest), sent.into()));
    }

    let mut history = Cow::from(user.history().items);
    // Fold-in ignores order, but order changes the sum's last bits, which would draw fresh noise.
    if !model.follows_history() && (user.session.is_some() || eraser.is_some_and(Eraser::adds_noise)) {
        history.to_mut().sort_unstable();
    }
    let vector =
        model.encoder.encode(items, stored.map(|stored| stored.key), History { items: &history, ..user.history() })?;
    Some((NoiseKey::folded_in(&vector, user.digest), vector.into()))
}
