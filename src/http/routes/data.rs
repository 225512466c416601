//! Changes to interactions and labels.

use std::collections::BTreeMap;

use axum::{Extension, Json};
use recuse_core::dataset::{AttributeName, Click, ItemId, Label, UserId};
use recuse_core::error::{Code, Result};
use recuse_service::data;
use recuse_store::Actor;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::auth::caller::{Caller, Permission};
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Path, Query};
use crate::http::wire::problem::ApiResult;

const MAX_INTERACTIONS: usize = 100_000;
const MAX_LABELS: usize = 100;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"interactions": [{"user_id": "1", "item_id": "7", "timestamp": "2024-01-31T09:30:00Z"}]}))))]
pub struct NewInteractions {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<NewInteraction>, min_items = 1, max_items = 100_000))]
    interactions: AtMost<NewInteraction, MAX_INTERACTIONS>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct NewInteraction {
    user_id: UserId,
    item_id: ItemId,
    /// The default is now.
    timestamp: Option<wire::Moment>,
    /// False keeps the item out of the user's lists without making it a positive. True by default.
    liked: Option<bool>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InteractionsAdded {
    /// All but those that are dated before their user's deletion. A pair that was there already gets its later time and rating.
    accepted: usize,
}

/// Add interactions
///
/// The very next answer leaves them out, and if the model follows the history, counts them. Unknown users
/// and items are added. A call takes effect whole or not at all, and sending them again changes nothing.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/interactions", tag = "data", request_body = NewInteractions,
    responses((status = OK, description = "They are stored", body = InteractionsAdded))))]
pub async fn add_interactions(
    state: Shared,
    _: Query<NoParameters>,
    Body(NewInteractions { interactions }): Body<NewInteractions>,
) -> ApiResult<Json<InteractionsAdded>> {
    let accepted = state.clicks.add(clicks_of(interactions.0)?).await?;
    Ok(Json(InteractionsAdded { accepted }))
}

fn clicks_of(interactions: Vec<NewInteraction>) -> Result<Vec<Click>> {
    if interactions.is_empty() {
        return Err(Code::InvalidField.because(format!("interactions: expected 1 to {MAX_INTERACTIONS}, not 0")));
    }

    let now = chrono::Utc::now().timestamp_micros();
    let click = |(place, one): (usize, NewInteraction)| {
        let time =
            one.timestamp.map_or(Ok(now), |time| time.micros(format_args!("interactions[{place}].timestamp")))?;
        Ok(Click { user: one.user_id, item: one.item_id, time, liked: one.liked.unwrap_or(true) })
    };
    interactions.into_iter().enumerate().map(click).collect()
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InteractionDeleted {
    /// Always true.
    deleted: bool,
}

/// Delete an interaction
///
/// The item no longer counts for the user, and can be listed for them again. The answer is the same whether or not
/// there was one. An import that holds it brings it back.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/users/{id}/interactions/{item}", tag = "data",
    params(("id" = String, Path, example = "1"), ("item" = String, Path, example = "7")),
    responses((status = OK, description = "It is gone", body = InteractionDeleted))))]
pub async fn delete_interaction(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path((user, item)): Path<(UserId, ItemId)>,
    _: Query<NoParameters>,
) -> ApiResult<Json<InteractionDeleted>> {
    data::delete_interaction(&state.store, &actor, &user, &item).await?;
    Ok(Json(InteractionDeleted { deleted: true }))
}

/// For each attribute a string, a number, a boolean, or null to delete the label.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Object, examples(json!({"gender": "f", "age": null}))))]
pub struct NewLabels(BTreeMap<AttributeName, Value>);

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelsSet {
    user_id: UserId,
    /// The names that were sent. No route shows a value.
    attributes: Vec<AttributeName>,
}

/// Set a user's labels
///
/// Attributes that are not named stay as they are. Labels affect later fits only. An `officer` may only clear labels.
#[cfg_attr(feature = "openapi", utoipa::path(put, path = "/v1/users/{id}/attributes", tag = "data", request_body = NewLabels,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "They are stored", body = LabelsSet))))]
pub async fn set_labels(
    state: Shared,
    Extension(caller): Extension<Caller>,
    Path(user_id): Path<UserId>,
    _: Query<NoParameters>,
    Body(NewLabels(values)): Body<NewLabels>,
) -> ApiResult<Json<LabelsSet>> {
    if !values.values().all(Value::is_null) {
        caller.require(Permission::Everything, "setting a label")?;
    }
    if values.len() > MAX_LABELS {
        return Err(Code::InvalidField.because(format!("one call sets at most {MAX_LABELS} labels")).into());
    }
    let mut labels = BTreeMap::new();
    // Checked here and not by serde, whose errors quote the value.
    for (name, value) in values {
        let label = match value {
            Value::Null => Ok(None),
            Value::String(text) => Label::parse(&text),
            Value::Number(_) | Value::Bool(_) => Label::parse(&value.to_string()),
            Value::Array(_) | Value::Object(_) => {
                Err(Code::InvalidField.because("expected a string, a number or null"))
            }
        };
        labels.insert(name.clone(), label.map_err(|cause| cause.code.because(format!("{name}: {cause}")))?);
    }
    let attributes = labels.keys().cloned().collect();
    data::set_labels(&state.store, &caller.actor, &user_id, labels).await?;
    Ok(Json(LabelsSet { user_id, attributes }))
}
