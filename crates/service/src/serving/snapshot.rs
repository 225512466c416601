//! One revision of all that is served. The model's user side leaves it only as a [`Served`].

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, EventRules, ItemKey, UserDigest, UserId};
use recuse_core::erasure::{Erased, Eraser};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::Moments;
use recuse_core::ranking::Visit;
use recuse_core::rollout::{Assignment, Treatment};
use recuse_store::{People, ReadTransaction, ServedModels, State};

use super::blends::PersonalBlend;
use super::catalogue::Catalogue;
use super::coverage::Coverage;
use super::erasures::Erasures;
use super::item_side::ItemSide;
use super::resolve::Resolved;
use super::served::Served;
use super::served_model::ServedModel;
use super::user::{Person, User};
use crate::stored_model::check_model;

/// Everything that an answer depends on, but for its users, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub(super) state: State,
    pub(super) catalogue: Catalogue,
    /// The served model's version. It lags behind the active one while that loads in the background.
    pub(super) model_version: Option<i64>,
    /// `None` if no model is active, or the active one is damaged.
    pub(super) model: Option<ServedModel>,
    pub(super) event_rules: Arc<EventRules>,
    pub(super) erasures: Arc<Erasures>,
    pub(super) coverage: Coverage,
    /// The running rollout.
    pub(super) rollout: Option<Arc<TreatedArm>>,

    /// Why the coverage may be out of date. No vector is served then.
    pub(super) stale: Option<Error>,
}

pub(super) struct TreatedArm {
    pub(super) assignment: Assignment,
    pub(super) treatment: Treatment,
    /// Answers the treated people. It has another model and its erasers, or one more attribute in its coverage.
    pub(super) snapshot: Snapshot,
}

impl Snapshot {
    /// Looks up `ids`, in order. `read` must be at this snapshot's revision.
    pub async fn people(&self, read: &mut ReadTransaction, ids: &[UserId]) -> Result<Vec<Person>> {
        let mut people = ids.iter().cloned().map(Person::new).collect_vec();
        let found =
            read.people(&people.iter().map(|person| person.id_digest).collect_vec(), self.served_models()).await?;
        self.fill_in(people.iter_mut(), found);
        Ok(people)
    }

    /// Gives each of `people` what was `found` for their id.
    pub(super) fn fill_in<'a>(&self, people: impl Iterator<Item = &'a mut Person>, mut found: People) {
        let users = found.stored.drain().map(|(digest, stored)| {
            (digest, Arc::new(User::new(stored, self.served_models(), self.event_rules.clone())))
        });
        let users: HashMap<UserDigest, Arc<User>> = users.collect();
        for person in people {
            person.digest = found.person_of(person.id_digest);
            person.stored = users.get(&person.digest).cloned();
        }
    }

    /// The snapshot that answers a rollout's treated people.
    pub(super) fn treated(&self) -> Option<&Self> {
        self.rollout.as_ref().map(|arm| &arm.snapshot)
    }

    pub(super) fn rolled_out_model(&self) -> Option<&ServedModel> {
        let arm = self.rollout.as_ref().filter(|arm| arm.treatment.model_version().is_some())?;
        arm.snapshot.model.as_ref()
    }

    pub(super) fn served_models(&self) -> ServedModels {
        [self.model.as_ref(), self.rolled_out_model()].map(|model| Some(model?.version))
    }

    /// The snapshot that answers this user. A treated person is served like the others for as long as their arm has no
    /// eraser for their requests, and so is a vector that the caller made with the active model.
    pub(super) fn arm_for(&self, user: &Resolved) -> &Self {
        let Some((arm, person)) = self.rollout.as_deref().zip(user.digest) else { return self };
        let is_treated = arm.assignment.treats(person) && self.stale.is_none();
        let is_for_active_model = user.sent.is_some() && arm.treatment.model_version().is_some();
        if !is_treated || is_for_active_model || self.coverage.of(Some(person)).awaited.is_some() {
            return self;
        }
        if arm.snapshot.check_profiling(user).is_ok() { &arm.snapshot } else { self }
    }

    /// Fails with the reason if this user can be served no vector at all, whatever their history.
    pub(super) fn check_profiling(&self, user: &Resolved) -> Result<()> {
        let mut coverage = self.coverage.of(user.digest);
        coverage.erased.extend(user.preview);
        self.model()?;
        self.erasures.eraser(&self.erasures.modules_for(coverage)?).map(drop)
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

    fn model(&self) -> Result<&ServedModel> {
        self.stale.clone().map_or(Ok(()), Err)?;
        self.model.as_ref().ok_or_else(|| match self.state.model_version {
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
        Ok(self.model()?.model.dim())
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
        self.model().map(ItemSide::new)
    }

    /// Whether a person's vector is made from an item that came after the training, and so can change without them.
    pub(super) fn rests_on_new_items(&self, person: &Person) -> bool {
        let is_new =
            |item: ItemKey| self.model.as_ref().is_some_and(|served| served.new_items.index.find(item).is_some());
        person.stored.as_ref().is_some_and(|user| user.history().inputs().any(is_new))
    }

    pub(super) fn has_new_items(&self) -> bool {
        self.model.as_ref().is_some_and(|served| !served.new_items.index.is_empty())
    }

    /// Each item's score in the list for those who have no vector. `None` if the model has fitted no trend.
    pub(super) fn fitted_trend(&self) -> Option<&[f32]> {
        let served = self.model.as_ref()?;
        served.blends.for_newcomers(&served.model, self.catalogue.trend())
    }

    pub(super) fn blend_for(&self, visit: Visit) -> Option<&PersonalBlend> {
        let served = self.model.as_ref()?;
        served.blends.personal(visit, &served.model, self.catalogue.trend())
    }

    /// The window of that list for a model of stored format 3. `None` is all time.
    pub(super) fn popular_days(&self) -> Option<u32> {
        self.model.as_ref()?.model.popular_days
    }

    /// Roughly what making one vector costs.
    pub(super) fn encoding_ns(&self) -> usize {
        self.model().map_or(0, |served| served.model.encoder.cost_ns())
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
        Served::of(user, self.model()?, &self.coverage, &self.erasures)
    }

    /// Whether the user's requests call for the popular list, for now or for good. A stale snapshot cannot rule that out.
    pub(super) fn is_unprofiled(&self, user: &Resolved) -> bool {
        let coverage = self.coverage.of(user.digest);
        let is_pending =
            |coverage| self.erasures.modules_for(coverage).is_err_and(|error| error.code == Code::ErasurePending);
        self.stale.is_some() || coverage.awaited.is_some() || (coverage.erased.len() > 1 && is_pending(coverage))
    }
}
