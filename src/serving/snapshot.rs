//! One revision of all that is served, and the only way from a user to a vector.
//!
//! The model never leaves this file. [`ItemSide::search`] takes only a [`Served`], and only
//! [`Snapshot::erase`] makes one, so no route can score or show a vector without its user's modules.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, UserDigest, UserKey};
use recuse_core::erasure::{NoiseKey, Stack, UserDecoys};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{Scorer, TopK};
use recuse_models::{ItemIndex, Model, ScoreFunction};
use recuse_store::{ReadTransaction, State};

use super::catalogue::Catalogue;
use super::coverage::{Coverage, UserCoverage};
use super::erasures::{Erased, Erasures, intact};
use super::resolve::Resolved;
use crate::stored_model::load_model;

/// Everything that an answer depends on, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    state: State,
    catalogue: Catalogue,
    /// `None` also if the active model is damaged.
    model: Option<Arc<Model>>,
    erasures: Arc<Erasures>,
    coverage: Coverage,
    /// Why the coverage may be out of date. No vector is served then.
    stale: Option<Error>,
}

impl Snapshot {
    /// The snapshot of the revision that `read` sees, loading only what changed since this one.
    pub async fn advance(&self, read: &mut ReadTransaction) -> Result<Self> {
        let state = read.state().await?;
        let mut next = if read.has_passed(self.state).await? { self.clone() } else { Self::default() };
        let known = std::mem::replace(&mut next.state, state);
        if state.data_revision != known.data_revision {
            next.catalogue.catch_up(read, known.revision).await?;
        }
        if let Some(version) = state.model_version.filter(|_| state.modules_revision != known.modules_revision) {
            if state.model_version != known.model_version || next.model.is_none() {
                next.model = intact(load_model(read, version).await)?.map(Arc::new);
            }
            if let Some(model) = &next.model {
                next.erasures = Arc::new(Erasures::load(read, model.dim()).await?);
            }
        }
        if state.coverage_revision != known.coverage_revision {
            read.coverage_since(known.revision).await?.into_iter().for_each(|change| next.coverage.apply(change));
        }
        Ok(Self { stale: None, ..next })
    }

    /// A copy for when the database cannot be asked, which is good for popular lists only.
    pub(super) fn stale(&self, error: Error) -> Self {
        Self { stale: Some(error), ..self.clone() }
    }

    pub(super) fn state(&self) -> State {
        self.state
    }

    pub fn revision(&self) -> i64 {
        self.state.revision
    }

    pub fn model_version(&self) -> Option<i64> {
        self.state.model_version
    }

    fn model(&self) -> Result<&Model> {
        self.stale.clone().map_or(Ok(()), Err)?;
        self.model.as_deref().ok_or_else(|| match self.state.model_version {
            None => Code::NoModel.because("no model is active; run `recuse train` first"),
            Some(version) => Code::Corrupt.because(format!("model {version} is damaged; train or activate another")),
        })
    }

    /// Why no vector can be served through these modules, if none can.
    pub fn check_servable(&self, modules: &[Erased]) -> Result<()> {
        self.erasures.stack(modules)?;
        self.model().map(drop)
    }

    /// That of the served vectors.
    pub(super) fn dim(&self) -> Result<usize> {
        Ok(self.model()?.dim())
    }

    pub(super) fn item_side(&self) -> Result<ItemSide<'_>> {
        Ok(ItemSide(&self.model()?.items))
    }

    /// Whether the user's vector follows their history, for want of one in the model.
    pub(super) fn is_folded_in(&self, user: UserKey) -> bool {
        self.model().is_ok_and(|model| model.users.get(user).is_none())
    }

    /// Whether the active model, a current module or a guard failed its checks.
    pub fn is_damaged(&self) -> bool {
        let whole = self.model.is_some() && self.erasures.is_complete();
        self.state.model_version.is_some() && !whole
    }

    pub fn is_module_damaged(&self, version: i64) -> bool {
        self.erasures.is_damaged(version)
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub(super) fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The modules in force for a user; for `None`, for anyone whom no request lists.
    pub fn erased(&self, user: Option<UserDigest>) -> Result<Vec<Erased>> {
        let coverage = self.coverage.of(user);
        if let Some(name) = coverage.awaited {
            let detail = format!("a request asks for the popular list until `{name}` is erased, and it is not yet");
            return Err(Code::ErasurePending.because(detail));
        }
        coverage.erased.into_iter().map(|name| self.erasures.module(name)).collect()
    }

    pub fn listed_users(&self) -> impl Iterator<Item = UserDigest> {
        self.coverage.listed()
    }

    /// The user's vector, after every module that covers them.
    pub(super) fn erase(&self, user: &Resolved) -> Result<Served<'_>> {
        let model = self.model()?;
        let erased = self.erased(user.digest)?;
        let stack = self.erasures.stack(&erased)?;
        let (key, base) = base_vector(model, user, stack)
            .ok_or_else(|| Code::NoVector.because("the active model has no vector for this user"))?;
        let vector = match stack {
            Some(stack) => stack.apply(key, &base),
            None => base.into_owned(),
        };
        Ok(Served { vector, erased, stack })
    }

    /// A stored user's decoys follow their own vector, whatever the session: they hide the stored history.
    pub(super) fn decoys<'a>(&self, user: &Resolved, served: &Served<'a>) -> Option<UserDecoys<'a>> {
        let decoys = served.stack?.decoys()?;
        let model = self.model().ok()?;
        let of = |user: &Resolved| {
            let (_, base) = base_vector(model, user, served.stack)?;
            Some(decoys.for_user(user.identity(), &base, user.profile().len()))
        };
        of(&Resolved { session: None, ..*user }).or_else(|| of(user))
    }

    /// Whether any request covers the user, with a module or not.
    pub(super) fn covers(&self, user: &Resolved) -> bool {
        self.coverage.of(user.digest) != UserCoverage::default()
    }
}

/// The model's own vector or else one from the history, with the key that `dp` draws its noise by.
fn base_vector<'a>(model: &'a Model, user: &Resolved, stack: Option<&Stack>) -> Option<(NoiseKey, Cow<'a, [f32]>)> {
    let stored = user.stored.filter(|_| user.session.is_none()).map(|stored| stored.key);
    if let Some((key, vector)) = stored.and_then(|key| Some((key, model.users.get(key)?))) {
        return Some((key.into(), vector.into()));
    }

    let mut history = Cow::from(user.profile());
    // A repeated item moves to the end. In another order the sum has other bits, which would draw fresh noise.
    if stack.is_some_and(Stack::adds_noise) {
        history.to_mut().sort_unstable();
    }
    let vector = model.encoder.encode(&model.items, stored, &history)?;
    Some((NoiseKey::folded_in(&vector, user.digest), vector.into()))
}

/// A user vector that has been through its user's modules.
pub struct Served<'a> {
    vector: Vec<f32>,
    erased: Vec<Erased>,
    stack: Option<&'a Stack>,
}

impl Served<'_> {
    pub fn into_parts(self) -> (Vec<f32>, Vec<Erased>) {
        (self.vector, self.erased)
    }
}

/// The active model's items, which score nothing but a [`Served`].
#[derive(Clone, Copy)]
pub struct ItemSide<'a>(&'a ItemIndex);

impl<'a> ItemSide<'a> {
    pub fn search(self, users: &[Served], tops: &mut [TopK]) {
        self.0.search(&users.iter().map(|user| &user.vector[..]).collect_vec(), tops);
    }

    /// `item` must be known.
    pub fn similar(self, item: ItemKey, top: &mut TopK) {
        self.0.similar(item, top);
    }

    pub fn knows(self, item: ItemKey) -> bool {
        self.0.knows(item)
    }

    pub fn vectors(self) -> &'a Matrix {
        self.0.item_vectors()
    }

    pub fn score_function(self) -> &'a ScoreFunction {
        self.0.score_function()
    }

    pub fn cost_ns(self) -> usize {
        self.0.cost_ns()
    }
}
