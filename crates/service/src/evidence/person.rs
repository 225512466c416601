//! What applies to one person now, and the disclosure of all that is held about them.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::{AttributeName, EventName, Feedback, Label, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, Item, ReadTransaction, RequestFilter, Scope, Store, Window};

use super::receipts::DeletionReceipt;
use super::timeline::RequestHistory;
use crate::data::{IfBusy, tally_if_due};
use crate::serving::Snapshot;

/// It tells nothing of the person's labels or history.
pub struct Standing {
    pub user_id: UserId,
    /// Whether anything is stored under any of their ids.
    pub is_known: bool,
    /// The ids that merges have made one person with this one.
    pub other_ids: Vec<UserId>,
    pub erased: Vec<Erased>,
    /// Why a request has them served the popular list, if one does.
    pub popular_because: Option<String>,
    pub deletions: Vec<DeletionReceipt>,
}

impl Standing {
    pub async fn of(read: &mut ReadTransaction, snapshot: &Snapshot, user_id: UserId) -> Result<Self> {
        let (erased, popular_because) = match snapshot.erased(Some(user_id.digest())) {
            Ok(erased) => (erased, None),
            Err(error) => (Vec::new(), Some(error.detail)),
        };
        let others =
            read.person_ids(user_id.digest()).await?.digests().into_iter().filter(|&id| id != user_id.digest());
        let others = others.collect_vec();
        Ok(Self {
            is_known: read.person(user_id.digest()).await?.is_some(),
            other_ids: read.ids_behind(&others).await?.into_values().sorted().collect(),
            erased,
            popular_because,
            deletions: DeletionReceipt::of_user(read, &user_id).await?,
            user_id,
        })
    }
}

/// The one place where a label comes out.
pub struct Disclosure {
    pub generated_at: DateTime<Utc>,
    pub standing: Standing,
    pub labels: BTreeMap<AttributeName, Label>,
    /// Every event, oldest first. One is not `liked` if it counts as a dislike, as by its rating.
    pub interactions: Vec<(Feedback, Option<EventName>, Arc<Item>)>,
    /// Each with its model's version, as stored, and so before any erasure.
    pub vectors: Vec<(i64, Vec<f32>)>,
    pub requests: Vec<RequestHistory>,
}

impl Disclosure {
    /// Gathers it, and returns it once that is logged. The snapshot `earlier` only saves reloading unchanged parts.
    pub async fn make(store: &Store, actor: &Actor, earlier: &Snapshot, id: UserId) -> Result<Self> {
        // Until a tally, a click may name an item or a kind of event that nothing else knows.
        if store.read().await?.person(id.digest()).await?.is_some_and(|person| person.has_clicks) {
            tally_if_due(store, IfBusy::Wait).await?;
        }
        let disclosure = Self::gather(&mut store.read().await?, earlier, id).await?;
        let Self { standing, requests, .. } = &disclosure;
        if !standing.is_known
            && standing.other_ids.is_empty()
            && standing.deletions.is_empty()
            && requests.iter().all(|one| one.request.scope == Scope::Everyone)
        {
            return Err(Code::NotFound.because("there is no such user, and nothing is held under this id"));
        }
        let mut write = store.write(actor).await?;
        write.log_disclosure(standing.user_id.digest());
        write.commit().await?;
        Ok(disclosure)
    }

    async fn gather(read: &mut ReadTransaction, earlier: &Snapshot, id: UserId) -> Result<Self> {
        let snapshot = earlier.advance(read).await?;
        let activations = read.events_of(EventKind::ModuleActivated).await?;
        let filter = RequestFilter { user: Some(id.clone()), with_removals: true, ..RequestFilter::default() };
        let mut requests = Vec::new();
        for request in read.requests(&filter, Window::ALL).await?.items {
            requests.push(RequestHistory::as_seen_by(read, request, &id, &activations).await?);
        }

        let stored = read.person(id.digest()).await?;
        let mut disclosure = Self {
            generated_at: Utc::now(),
            standing: Standing::of(read, &snapshot, id).await?,
            labels: BTreeMap::new(),
            interactions: Vec::new(),
            vectors: Vec::new(),
            requests,
        };
        if let Some(person) = stored {
            let names = read.event_names().await?;
            let rules = read.event_rules().await?;
            let items = snapshot.catalogue().items();
            let described = |one: Feedback| {
                let counted = Feedback { liked: rules.likes(one.liked, one.rating), ..one };
                (counted, names.get(&one.event).cloned(), items[one.item.row()].clone())
            };
            disclosure.interactions = person.logs.events()?.into_iter().map(described).collect();
            for key in person.keys {
                for (name, label) in read.labels_of(key).await? {
                    disclosure.labels.entry(name).or_insert(label);
                }
                disclosure.vectors.extend(read.vectors_of(key).await?);
            }
        }
        Ok(disclosure)
    }
}
