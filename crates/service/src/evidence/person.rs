//! What applies to one person now, and the disclosure of all that is held about them.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, EventName, Feedback, Label, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, Item, ReadTransaction, RequestFilter, Scope, Store, Window};

use super::receipts::DeletionReceipt;
use super::timeline::RequestHistory;
use crate::serving::Snapshot;

/// It tells nothing of the person's labels or history.
pub struct Standing {
    pub user_id: UserId,
    /// Whether a user is stored under this id.
    pub is_known: bool,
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
        Ok(Self {
            is_known: !read.users(std::slice::from_ref(&user_id), None).await?.is_empty(),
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
    /// Oldest first.
    pub interactions: Vec<(Feedback, Option<EventName>, Arc<Item>)>,
    /// The visitors who were merged into them.
    pub other_ids: Vec<UserId>,
    /// Each with its model's version, as stored, and so before any erasure.
    pub vectors: Vec<(i64, Vec<f32>)>,
    pub requests: Vec<RequestHistory>,
}

impl Disclosure {
    /// Gathers it, and returns it once that is logged. The snapshot `earlier` only saves reloading unchanged parts.
    pub async fn make(store: &Store, actor: &Actor, earlier: &Snapshot, id: UserId) -> Result<Self> {
        let disclosure = Self::gather(&mut store.read().await?, earlier, id).await?;
        let Self { standing, requests, .. } = &disclosure;
        if !standing.is_known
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

        let other_ids = read.visitors_of(id.digest()).await?;
        let stored = read.users(std::slice::from_ref(&id), None).await?.remove(&id);
        let mut disclosure = Self {
            generated_at: Utc::now(),
            standing: Standing::of(read, &snapshot, id).await?,
            labels: BTreeMap::new(),
            interactions: Vec::new(),
            other_ids,
            vectors: Vec::new(),
            requests,
        };
        if let Some(mut user) = stored {
            user.feedback.sort_by_key(|one| one.time);
            let names = read.event_names().await?;
            let items = snapshot.catalogue().items();
            disclosure.interactions = user
                .feedback
                .iter()
                .map(|&one| (one, names.get(&one.event).cloned(), items[one.item.row()].clone()))
                .collect();
            disclosure.labels = read.labels_of(user.key).await?;
            disclosure.vectors = read.vectors_of(user.key).await?;
        }
        Ok(disclosure)
    }
}
