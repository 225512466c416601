use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use recuse_store::{EventKind, ModelRecord, ModuleRecord, RequestFilter, Store, Window};

use super::combinations::{InUse, in_use};
use super::timeline::RequestHistory;
use super::warnings::Warnings;
use crate::serving::Snapshot;

const CAVEATS: [&str; 7] = [
    "A module masks what is served. It deletes neither the user's history nor the base model.",
    "Lists still say something about a user, also by what they leave out; the attackers who see lists measure how much.",
    "A module uses its own estimate of the attribute in order to cancel it, and its decoys withhold some unseen items.",
    "A served vector shows that its user is covered.",
    "Copies made before a request took effect, and vectors recomputed elsewhere from a history, are out of reach.",
    "A request that is queued or in training protects nobody, unless it asks for the popular list until it is active.",
    "An audit describes these attackers on held-out users as a group. It is no proof about one user, or every attacker.",
];

pub struct Report {
    pub generated_at: DateTime<Utc>,
    /// Everything here is as of this revision.
    pub revision: i64,
    /// Set if the report is about one user. It names no other.
    pub user_id: Option<UserId>,
    /// The active model.
    pub model_version: Option<i64>,
    /// Each set of attributes that is erased for someone now, audited as a whole.
    pub combinations: Vec<InUse>,
    pub requests: Vec<RequestHistory>,
    /// Every module that was in force for one of the requests.
    pub modules: Vec<ModuleRecord>,
    /// Those modules' models, and the active one.
    pub models: Vec<ModelRecord>,
    /// What erasure does not do.
    pub caveats: Vec<&'static str>,
}

impl Report {
    /// `earlier` only saves loading what has not changed since.
    pub async fn compile(store: &Store, earlier: &Snapshot, user_id: Option<UserId>) -> Result<Self> {
        let mut read = store.read().await?;
        let snapshot = earlier.advance(&mut read).await?;
        let activations = read.events(Some(EventKind::ModuleActivated), Window::ALL).await?.items;
        let filter = RequestFilter { user: user_id.clone(), with_removals: true, ..RequestFilter::default() };
        let mut requests = Vec::new();
        for request in read.requests(&filter, Window::ALL).await?.items {
            let removal = match &user_id {
                Some(user) => read.removal(&request, user).await?,
                None => None,
            };
            requests.push(RequestHistory::new(request, removal, &activations));
        }

        let used: BTreeSet<i64> =
            requests.iter().flat_map(|request| &request.periods).map(|period| period.module_version).collect();
        let mut modules = read.modules(None, Window::ALL).await?.items;
        modules.retain(|module| used.contains(&module.version));
        let mut models = read.models_ever().await?;
        models.retain(|model| model.active || modules.iter().any(|module| module.model_version == model.version));
        let model_version = read.state().await?.model_version;
        drop(read);

        // The warnings rest on these audits, which may only now be taken.
        let combinations = in_use(store, &snapshot, user_id.as_ref()).await?;
        let mut read = store.read().await?;
        let warnings = Warnings::read(&mut read, &snapshot).await?;
        for history in &mut requests {
            history.warnings = warnings.about(&mut read, &history.request).await?;
        }

        Ok(Self {
            combinations,
            generated_at: Utc::now(),
            revision: snapshot.revision(),
            user_id,
            model_version,
            requests,
            modules,
            models,
            caveats: CAVEATS.to_vec(),
        })
    }
}
