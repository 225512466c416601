//! One revision of all that is served. The model's user side leaves it only as a [`Served`].

use std::sync::Arc;

use recuse_core::dataset::{AttributeName, UserDigest, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::Moments;
use recuse_models::Model;
use recuse_store::{ReadTransaction, State};

use super::catalogue::{Catalogue, Changes};
use super::coverage::{Coverage, UserCoverage};
use super::erasures::{Erased, Erasures, intact};
use super::item_side::ItemSide;
use super::new_items::NewItems;
use super::resolve::Resolved;
use super::served::Served;
use crate::stored_model::{check_model, load_model};

/// Everything that an answer depends on, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    state: State,
    catalogue: Catalogue,
    /// `None` also if the active model is damaged.
    model: Option<Arc<Model>>,
    new_items: NewItems,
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
        let old_catalogue = next.catalogue.clone();
        let old_model = next.model.as_ref().and(known.model_version);
        let changes = match state.data_revision == known.data_revision {
            true => Changes::default(),
            false => next.catalogue.catch_up(read, known.revision).await?,
        };
        if let Some(version) = state.model_version.filter(|_| state.modules_revision != known.modules_revision) {
            if state.model_version != known.model_version || next.model.is_none() {
                let without_samples = |model| Arc::new(Model { samples: None, ..model });
                next.model = intact(load_model(read, version).await)?.map(without_samples);
            }
            if let Some(model) = &next.model {
                next.erasures = Arc::new(Erasures::load(read, model.dim()).await?);
            }
        }
        if let Some(model) = next.model.as_deref().zip(state.model_version) {
            match old_model == state.model_version {
                true => next.new_items.catch_up(model, [&old_catalogue, &next.catalogue], &changes)?,
                false => next.new_items = NewItems::of(model, &next.catalogue)?,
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

    /// The dimensions that a caller's vector must have, once its model is checked. `None` while no vector can be served.
    pub fn dim_of_sent(&self, model_version: i64) -> Result<Option<usize>> {
        if self.stale.is_none() {
            check_model(model_version, self.model_version())?;
        }
        Ok(self.dim().ok())
    }

    pub(super) fn stack(&self, modules: &[Erased]) -> Result<Option<&Stack>> {
        self.erasures.stack(modules)
    }

    pub(super) fn fitted_on(&self) -> impl Iterator<Item = (&AttributeName, &Moments)> {
        self.erasures.fitted_on()
    }

    pub fn item_side(&self) -> Result<ItemSide<'_>> {
        Ok(ItemSide::new(&self.model()?.items, self.new_items.index()))
    }

    /// Roughly what making one vector costs.
    pub(super) fn encoding_ns(&self) -> usize {
        self.model().map_or(0, |model| model.encoder.cost_ns())
    }

    /// Whether the user's vector follows their history, since the model keeps none for them.
    pub(super) fn follows_history(&self, user: UserKey) -> bool {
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
        self.erasures.modules_for(self.coverage.of(user))
    }

    pub fn listed_users(&self) -> impl Iterator<Item = UserDigest> {
        self.coverage.listed()
    }

    /// The user's vector, after every module that covers them.
    pub(super) fn erase(&self, user: &Resolved) -> Result<Served<'_>> {
        Served::of(user, self.model()?, &self.coverage, &self.erasures)
    }

    /// Whether any request covers the user, with a module or not.
    pub(super) fn covers(&self, user: &Resolved) -> bool {
        self.coverage.of(user.digest) != UserCoverage::default()
    }
}
