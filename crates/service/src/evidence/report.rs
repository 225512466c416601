use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use recuse_store::{AuditRecord, Event, EventKind, ModelRecord, ModuleRecord, RequestFilter, Store, Window};

use super::person::Standing;
use super::sets::{InUse, in_use};
use super::timeline::RequestHistory;
use super::warnings::Warnings;
use crate::serving::Snapshot;

/// A year of weekly audits, for two attributes and their set.
const MAX_AUDITS: i64 = 208;

const CAVEATS: [&str; 7] = [
    "A module masks what is served. It deletes neither the user's history nor the base model.",
    "Whoever sees which items a list leaves out learns the history, and what that tells. A `read` key does not see it.",
    "A module uses its own estimate of the attribute in order to cancel it. It withholds no item.",
    "A served vector shows that its user is covered.",
    "Copies made before a request took effect, and vectors recomputed elsewhere from a history, are out of reach.",
    "Until a request is active, its listed users get the popular list by default. One for everyone protects nobody until then, unless it asks for that.",
    "An audit describes these attackers on held-out users as a group. It is no proof about one user, or every attacker.",
];

pub struct Report {
    pub generated_at: DateTime<Utc>,
    /// Everything here is as of this revision.
    pub revision: i64,
    /// Set if the report is about one user. It names no other.
    pub user: Option<Standing>,
    /// The active model.
    pub model_version: Option<i64>,
    /// Each set of attributes that is erased for someone now, audited as a whole.
    pub combinations: Vec<InUse>,
    /// Of the last `MAX_AUDITS` repeated audits, those of the report's modules, newest first.
    pub audits: Vec<AuditRecord>,
    pub requests: Vec<RequestHistory>,
    /// Every module that was in force for one of the requests.
    pub modules: Vec<ModuleRecord>,
    /// Those modules' models, and the active one.
    pub models: Vec<ModelRecord>,
    /// The vector and eraser exports. An erasure reaches an outside index only with the next export.
    pub exports: Vec<Event>,
    /// The hash of the newest event, for `recuse verify --head`.
    pub log_head: String,
    pub log_chained_since: DateTime<Utc>,
    /// Where the records in this report disagree with the event log.
    pub inconsistencies: Vec<String>,
    /// What erasure does not do.
    pub caveats: Vec<&'static str>,
}

impl Report {
    /// Compiles the report at the current revision. The snapshot `earlier` only saves reloading unchanged parts.
    pub async fn compile(store: &Store, earlier: &Snapshot, user_id: Option<UserId>) -> Result<Self> {
        let mut read = store.read().await?;
        let snapshot = earlier.advance(&mut read).await?;
        let activations = read.events_of(EventKind::ModuleActivated).await?;
        let filter = RequestFilter { user: user_id.clone(), with_removals: true, ..RequestFilter::default() };
        let stored = read.requests(&filter, Window::ALL).await?.items;
        let exports =
            [read.events_of(EventKind::VectorsExported).await?, read.events_of(EventKind::EraserExported).await?]
                .concat();
        // Only one user's report shows times of receipt, which the filings' seals hold.
        let filings = if user_id.is_some() { read.filings(&stored).await? } else { Vec::new() };
        let mut inconsistencies = read.check_requests(&stored).await?;
        for events in [&activations, &exports, &filings] {
            inconsistencies.extend(read.check_events(events).await?);
        }
        let mut requests = Vec::new();
        for request in stored {
            requests.push(match &user_id {
                Some(user) => RequestHistory::as_seen_by(&mut read, request, user, &activations).await?,
                None => RequestHistory::new(request, None, &activations),
            });
        }

        let used: BTreeSet<i64> =
            requests.iter().flat_map(|request| &request.periods).map(|period| period.module_version).collect();
        let mut modules = read.modules(None, Window::ALL).await?.items;
        modules.retain(|module| used.contains(&module.version));
        let mut audits = read.audits(None, Window { cursor: None, limit: MAX_AUDITS, newest_first: true }).await?.items;
        audits.retain(|record| record.modules.0.iter().all(|version| used.contains(version)));
        let mut models = read.models_ever().await?;
        models.retain(|model| model.active || modules.iter().any(|module| module.model_version == model.version));
        let model_version = read.state().await?.model_version;

        let log_head = read.log_head().await?;
        let log_chained_since = read.chain_start().await?.at;
        let user = match user_id.clone() {
            Some(id) => Some(Standing::of(&mut read, &snapshot, id).await?),
            None => None,
        };

        let combinations = in_use(&mut read, &snapshot, user_id.as_ref()).await?;
        let warnings = Warnings::read(&mut read, &snapshot).await?;
        for history in &mut requests {
            history.warnings = warnings.about(&mut read, &history.request).await?;
        }

        Ok(Self {
            combinations,
            audits,
            generated_at: Utc::now(),
            revision: snapshot.revision(),
            user,
            model_version,
            requests,
            modules,
            models,
            exports: exports.into_iter().sorted_by_key(|event| event.number).collect(),
            log_head,
            log_chained_since,
            inconsistencies: inconsistencies.into_iter().unique().collect(),
            caveats: CAVEATS.to_vec(),
        })
    }
}
