//! One revision of all that is served. The model's user side leaves it only as a [`Served`].

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, EventRules, ItemKey, UserDigest, UserId};
use recuse_core::erasure::{Erased, Eraser};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::Moments;
use recuse_core::ranking::Visit;
use recuse_models::Model;
use recuse_store::{People, ReadTransaction, State};

use super::blends::{Blends, PersonalBlend};
use super::catalogue::Catalogue;
use super::coverage::Coverage;
use super::erasures::{Erasures, intact};
use super::item_side::ItemSide;
use super::model_loader::ModelLoader;
use super::new_items::NewItems;
use super::resolve::Resolved;
use super::served::Served;
use super::user::{Person, User};
use crate::stored_model::check_model;

/// Everything that an answer depends on, but for its users, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    state: State,
    catalogue: Catalogue,
    /// The served model's version. It lags behind the active one while that loads in the background.
    model_version: Option<i64>,
    /// `None` if no model is active, or the active one is damaged.
    model: Option<Arc<Model>>,
    new_items: NewItems,
    blends: Arc<Blends>,
    event_rules: Arc<EventRules>,
    erasures: Arc<Erasures>,
    coverage: Coverage,

    /// Why the coverage may be out of date. No vector is served then.
    stale: Option<Error>,
}

impl Snapshot {
    /// The snapshot of the revision that `read` sees, loading only what changed since this one.
    pub async fn advance(&self, read: &mut ReadTransaction) -> Result<Self> {
        Ok(self.advance_with(read, &mut ModelLoader::default()).await?.0)
    }

    /// Like `advance`. It also returns the stamp after which to look for the people who must be read again, or `None`
    /// if all must.
    pub(super) async fn advance_with(
        &self,
        read: &mut ReadTransaction,
        loader: &mut ModelLoader,
    ) -> Result<(Self, Option<i64>)> {
        let state = read.state().await?;
        let last_stamp = read.go_on_from(self.state).await?;
        let old = if last_stamp.is_some() { self } else { &Self::default() };
        let mut next = Self { state, stale: None, ..old.clone() };

        let since = last_stamp.unwrap_or(0);
        let changed_items = match state.data_revision == old.state.data_revision {
            true => None,
            false => Some(next.catalogue.catch_up(read, since, state).await?),
        };
        if state.coverage_revision != old.state.coverage_revision {
            next.coverage.catch_up(read, old.state.revision).await?;
            next.event_rules = Arc::new(read.event_rules().await?);
        }
        if state.modules_revision != old.state.modules_revision || state.model_version != old.model_version {
            next.load_modules(read, loader, old.state).await?;
        }

        let served_model = |snapshot: &Self| snapshot.model.as_ref().and(snapshot.model_version);
        let is_same_model = served_model(old) == served_model(&next);
        if let Some(model) = next.model.as_deref().zip(next.model_version) {
            match (is_same_model, changed_items) {
                (true, None) => {}
                (true, Some(items)) => next.new_items.catch_up(read, model, &next.catalogue, (since, items)).await?,
                (false, _) => next.new_items = NewItems::of(read, model, &next.catalogue).await?,
            }
        }
        if !is_same_model || next.catalogue.trend().generation != old.catalogue.trend().generation {
            next.blends = Arc::default();
        }
        let counts_alike = next.event_rules == old.event_rules;
        Ok((next, last_stamp.filter(|_| is_same_model && counts_alike)))
    }

    /// Looks up `ids`, in order. `read` must be at this snapshot's revision.
    pub async fn people(&self, read: &mut ReadTransaction, ids: &[UserId]) -> Result<Vec<Person>> {
        let mut people = ids.iter().cloned().map(Person::new).collect_vec();
        let found =
            read.people(&people.iter().map(|person| person.id_digest).collect_vec(), self.model_version).await?;
        self.fill_in(people.iter_mut(), found);
        Ok(people)
    }

    /// Gives each of `people` what was `found` for their id.
    pub(super) fn fill_in<'a>(&self, people: impl Iterator<Item = &'a mut Person>, mut found: People) {
        let users = found
            .stored
            .drain()
            .map(|(digest, stored)| (digest, Arc::new(User::new(stored, self.event_rules.clone()))));
        let users: HashMap<UserDigest, Arc<User>> = users.collect();
        for person in people {
            person.digest = found.person_of(person.id_digest);
            person.stored = users.get(&person.digest).cloned();
        }
    }

    /// Loads the active model and its modules. During a background load, the old model goes on serving.
    async fn load_modules(&mut self, read: &mut ReadTransaction, loader: &mut ModelLoader, old: State) -> Result<()> {
        let Some(version) = self.state.model_version else { return Ok(()) };
        if self.model_version != Some(version) || self.model.is_none() {
            self.model = match intact(loader.load(read, version, self.model.is_some()).await)? {
                Some(Some(model)) => Some(Arc::new(model)),
                Some(None) if self.state.coverage_revision == old.coverage_revision => return Ok(()),
                Some(None) => {
                    // A new request may have limits that the old modules miss, so covered users get the popular list.
                    self.erasures = Arc::default();
                    return Ok(());
                }
                None => None,
            };
        }
        loader.cancel();
        self.model_version = Some(version);
        if let Some(model) = &self.model {
            self.erasures = Arc::new(Erasures::load(read, model.dim()).await?);
        }
        Ok(())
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
        self.model_version
    }

    fn model(&self) -> Result<&Model> {
        self.stale.clone().map_or(Ok(()), Err)?;
        self.model.as_deref().ok_or_else(|| match self.state.model_version {
            None => Code::NoModel.because("no model is active; run `recuse train` first"),
            Some(version) => Code::Corrupt.because(format!("model {version} is damaged; train or activate another")),
        })
    }

    /// Fails with the reason if no vector can be served through these modules.
    pub fn check_servable(&self, modules: &[Erased]) -> Result<()> {
        self.erasures.eraser(modules)?;
        self.model().map(drop)
    }

    /// Refuses to preview an attribute that has no module, or no eraser together with this user's other attributes.
    pub fn check_preview(&self, user: &Person, name: &AttributeName) -> Result<()> {
        if !self.erasures.has_module(name) {
            return Err(Code::NotFound.because(format!("`{name}` has no module to preview; POST /v1/modules fits one")));
        }
        let mut coverage = self.coverage.of(Some(user.digest));
        coverage.erased.insert(name);
        if coverage.awaited.is_some() { Ok(()) } else { self.erasures.modules_for(coverage).map(drop) }
    }

    /// The dimension of the served vectors.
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

    pub(super) fn eraser(&self, modules: &[Erased]) -> Result<Option<&Eraser>> {
        self.erasures.eraser(modules)
    }

    pub(super) fn fitted_on(&self) -> impl Iterator<Item = (&AttributeName, &Moments)> {
        self.erasures.fitted_on()
    }

    pub fn item_side(&self) -> Result<ItemSide<'_>> {
        Ok(ItemSide::new(self.model()?, &self.new_items))
    }

    /// Whether a person's vector is made from an item that came after the training, and so can change without them.
    pub(super) fn rests_on_new_items(&self, person: &Person) -> bool {
        let is_new = |item: ItemKey| self.new_items.index.find(item).is_some();
        person.stored.as_ref().is_some_and(|user| user.history().inputs().any(is_new))
    }

    pub(super) fn has_new_items(&self) -> bool {
        !self.new_items.index.is_empty()
    }

    /// Each item's score in the list for those who have no vector. `None` if the model has fitted no trend.
    pub(super) fn fitted_trend(&self) -> Option<&[f32]> {
        self.blends.for_newcomers(self.model.as_ref()?, self.catalogue.trend())
    }

    pub(super) fn blend_for(&self, visit: Visit) -> Option<&PersonalBlend> {
        self.blends.personal(visit, self.model.as_ref()?, self.catalogue.trend())
    }

    /// The window of that list for a model of stored format 3. `None` is all time.
    pub(super) fn popular_days(&self) -> Option<u32> {
        self.model.as_ref()?.popular_days
    }

    /// Roughly what making one vector costs.
    pub(super) fn encoding_ns(&self) -> usize {
        self.model().map_or(0, |model| model.encoder.cost_ns())
    }

    /// Whether the active model, or an eraser of the current modules, failed its checks.
    pub fn is_damaged(&self) -> bool {
        let whole = self.model.is_some() && self.erasures.is_intact();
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

    pub fn lists(&self, user: UserDigest) -> bool {
        self.coverage.lists(user)
    }

    pub fn is_listed_for(&self, user: UserDigest, name: &AttributeName) -> bool {
        self.coverage.lists_for(user, name)
    }

    /// Every id of every person whom a request lists.
    pub fn listed_ids(&self) -> impl Iterator<Item = UserDigest> {
        self.coverage.listed_ids()
    }

    /// One id of each of them.
    pub fn listed_users(&self) -> impl Iterator<Item = UserDigest> {
        self.coverage.listed_people()
    }

    /// The user's vector, after every module that covers them.
    pub(super) fn erase(&self, user: &Resolved) -> Result<Served<'_>> {
        Served::of(user, self.model()?, &self.new_items, &self.coverage, &self.erasures)
    }

    /// Whether the user's requests call for the popular list, for now or for good. A stale snapshot cannot rule that out.
    pub(super) fn is_unprofiled(&self, user: &Resolved) -> bool {
        let coverage = self.coverage.of(user.digest);
        let is_pending =
            |coverage| self.erasures.modules_for(coverage).is_err_and(|error| error.code == Code::ErasurePending);
        self.stale.is_some() || coverage.awaited.is_some() || (coverage.erased.len() > 1 && is_pending(coverage))
    }
}
