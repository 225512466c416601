//! Changes to histories.

use std::collections::HashMap;

use axum::http::HeaderMap;
use axum::{Extension, Json};
use recuse_core::dataset::{Click, EventName, ItemId, UserId};
use recuse_core::error::{Code, Result};
use recuse_service::data;
use recuse_service::data::ClickCall;
use recuse_service::keys::KeyCheck;
use recuse_store::{Actor, Idempotency};
use serde::{Deserialize, Serialize};

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Path, Query, idempotency_key};
use crate::http::wire::problem::ApiResult;

const MAX_INTERACTIONS: usize = 100_000;
/// A local time that was sent as UTC is less far ahead.
const MAX_MICROS_AHEAD: i64 = 86_400_000_000;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"interactions": [{"user_id": "1", "item_id": "7", "timestamp": "2024-01-31T09:30:00Z"}]}))))]
pub struct NewInteractions {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<NewInteraction>, min_items = 1, max_items = 100_000))]
    interactions: AtMost<NewInteraction, MAX_INTERACTIONS>,
}

#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct NewInteraction {
    user_id: UserId,
    item_id: ItemId,
    /// Its kind, such as `view`. The setting `events` says how each kind counts.
    event: Option<EventName>,
    /// The default is now. A time in the future is taken as now.
    timestamp: Option<wire::Moment>,
    /// False keeps the item out of the user's lists without making it a positive. True by default.
    liked: Option<bool>,
    /// Under the setting `min_rating`, it counts as `"liked": false`.
    #[serde(skip_serializing_if = "Option::is_none")]
    rating: Option<f32>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InteractionsAdded {
    /// All but those that are dated before their user's deletion, those with a placeholder such as `undefined` for an
    /// id, and those of an id that has 1,000,000 events.
    accepted: usize,
}

/// Add interactions
///
/// The person's very next answer leaves them out, and if the model follows the history, counts them. They reach the
/// popular list, and unknown items the catalogue, with the next tally. A call takes effect whole or not at all. To retry one
/// whose interactions have no `timestamp`, send an `Idempotency-Key`, or they count as the newest again.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/interactions", tag = "data", request_body = NewInteractions,
    params(("Idempotency-Key" = Option<String>, Header, nullable = false, min_length = 1, max_length = 255,
        description = "Within a day, a repeat gives the first answer and changes nothing")),
    responses((status = OK, description = "They are stored", body = InteractionsAdded))))]
pub async fn add_interactions(
    state: Shared,
    Extension(key_check): Extension<KeyCheck>,
    Extension(actor): Extension<Actor>,
    headers: HeaderMap,
    _: Query<NoParameters>,
    Body(NewInteractions { interactions }): Body<NewInteractions>,
) -> ApiResult<Json<InteractionsAdded>> {
    let idempotency = idempotency_key(&headers)?.map(|key| Idempotency::of_body(&actor, key, &interactions.0));
    let accepted = state.clicks.add(ClickCall { clicks: clicks_of(interactions.0)?, idempotency, key_check }).await?;
    Ok(Json(InteractionsAdded { accepted }))
}

fn clicks_of(interactions: Vec<NewInteraction>) -> Result<Vec<Click>> {
    if interactions.is_empty() {
        return Err(Code::InvalidField.because(format!("interactions: expected 1 to {MAX_INTERACTIONS}, not 0")));
    }

    let now = chrono::Utc::now().timestamp_micros();
    // Two events of one user on one item at one time would be taken for a repeat, so the later one is a microsecond on.
    let mut earlier_events = HashMap::<_, i64>::new();
    let click = |(place, one): (usize, NewInteraction)| {
        let mut now = now;
        if one.timestamp.is_none() {
            let earlier = earlier_events.entry((one.user_id.clone(), one.item_id.clone())).or_default();
            now += *earlier;
            *earlier += 1;
        }
        let time =
            one.timestamp.map_or(Ok(now), |time| time.micros(format_args!("interactions[{place}].timestamp")))?;
        Ok(Click {
            user: one.user_id,
            item: one.item_id,
            time: time.min(now),
            liked: one.liked.unwrap_or(true),
            rating: one.rating,
            event: one.event,
            is_misdated: time > now + MAX_MICROS_AHEAD,
        })
    };
    interactions.into_iter().enumerate().map(click).collect()
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InteractionDeleted {
    /// Always true.
    deleted: bool,
    /// Whether there was one.
    existed: bool,
}

/// Delete an interaction
///
/// All the person's events on the item go, and it can be listed for them again.
/// No import brings them back, and only a later event counts.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/users/{id}/interactions/{item}", tag = "data",
    params(("id" = String, Path, example = "1"), ("item" = String, Path, example = "7")),
    responses((status = OK, description = "It is gone", body = InteractionDeleted))))]
pub async fn delete_interaction(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path((user, item)): Path<(UserId, ItemId)>,
    _: Query<NoParameters>,
) -> ApiResult<Json<InteractionDeleted>> {
    let existed = data::delete_interaction(&state.store, &actor, &user, &item).await?;
    Ok(Json(InteractionDeleted { deleted: true, existed }))
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tallied {
    /// The revision that has the tally.
    revision: i64,
}

/// Publish a tally now
///
/// A tally brings the events so far into the popular lists, and places new items. A worker makes one every five seconds.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/tallies", tag = "data",
    responses((status = OK, description = "It is served", body = Tallied))))]
pub async fn publish_tally(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<Tallied>> {
    data::tally(&state.store).await?;
    Ok(Json(Tallied { revision: state.live.current().await.revision() }))
}
