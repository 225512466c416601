//! One person: what applies to them, their data, and their deletion.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, EventName, ItemId, UserId};
use recuse_core::erasure::Erased;
use recuse_service::evidence::{self, RequestHistory};
use recuse_store::Actor;
use serde::Serialize;
use uuid::Uuid;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct DeletionReceipt {
    receipt: Uuid,
    deleted_at: DateTime<Utc>,
    deleted_by: Actor,
    /// The stored model versions that were trained while the person was there, or have a module that was.
    models_holding: Vec<i64>,
    /// Those of them that are not served, which `DELETE /v1/deletions/{receipt}/models` deletes.
    old_models: Vec<i64>,
    status: DeletionStatus,
    /// What must happen for it to be complete.
    next_steps: Vec<String>,
    /// Set while the id is kept, so that the next export can tell another index to drop it.
    id_kept_until: Option<DateTime<Utc>>,
}

/// `complete` once no model holds the person, stored or being built. It never goes back.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
enum DeletionStatus {
    Pending,
    Complete,
}

impl From<evidence::DeletionReceipt> for DeletionReceipt {
    fn from(receipt: evidence::DeletionReceipt) -> Self {
        Self {
            status: if receipt.is_complete() { DeletionStatus::Complete } else { DeletionStatus::Pending },
            receipt: receipt.record.receipt,
            deleted_at: receipt.record.at,
            deleted_by: receipt.record.by,
            models_holding: receipt.models_holding,
            old_models: receipt.old_models,
            next_steps: receipt.next_steps,
            id_kept_until: receipt.id_kept_until,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Standing {
    user_id: UserId,
    /// Whether anything is stored under any of their ids.
    known: bool,
    /// The ids that merges have made one person with this one.
    other_ids: Vec<UserId>,
    /// The modules that their vector passes through.
    erased: Vec<Erased>,
    /// Why a request has them served the popular list, if one does.
    popular_because: Option<String>,
    deletions: Vec<DeletionReceipt>,
}

impl From<evidence::Standing> for Standing {
    fn from(standing: evidence::Standing) -> Self {
        Self {
            user_id: standing.user_id,
            known: standing.is_known,
            other_ids: standing.other_ids,
            erased: standing.erased,
            popular_because: standing.popular_because,
            deletions: standing.deletions.into_iter().map(Into::into).collect(),
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Disclosure {
    generated_at: DateTime<Utc>,
    #[serde(flatten)]
    standing: Standing,
    /// The person's labels.
    attributes: BTreeMap<AttributeName, String>,
    /// Every event under any of their ids, oldest first.
    interactions: Vec<DisclosedInteraction>,
    /// Those that list the person or cover everyone. They name nobody else.
    requests: Vec<RequestHistory>,
    /// As the models store them, before any erasure. A model that follows the history stores none.
    vectors: Vec<DisclosedVector>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct DisclosedInteraction {
    item_id: ItemId,
    title: Option<String>,
    event: Option<EventName>,
    timestamp: DateTime<Utc>,
    rating: Option<f32>,
    /// False for a dislike, and for a rating under `min_rating`.
    liked: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct DisclosedVector {
    model_version: i64,
    values: Vec<f32>,
}

impl From<evidence::Disclosure> for Disclosure {
    fn from(disclosure: evidence::Disclosure) -> Self {
        let interactions = disclosure.interactions.into_iter().map(|(one, event, item)| DisclosedInteraction {
            event,
            item_id: item.item_id.clone(),
            title: item.title.clone(),
            timestamp: DateTime::from_timestamp_micros(one.time).unwrap_or_default(),
            rating: one.rating,
            liked: one.liked,
        });
        Self {
            generated_at: disclosure.generated_at,
            standing: disclosure.standing.into(),
            attributes: disclosure.labels.into_iter().map(|(name, label)| (name, label.expose().into())).collect(),
            interactions: interactions.collect(),
            requests: disclosure.requests,
            vectors: disclosure
                .vectors
                .into_iter()
                .map(|(model_version, values)| DisclosedVector { model_version, values })
                .collect(),
        }
    }
}
