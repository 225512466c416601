//! Changes to interactions, labels and users.

use std::collections::BTreeMap;

use axum::{Extension, Json};
use recuse_core::dataset::{AttributeName, Dataset, Interaction, ItemId, Label, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::Actor;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::extract::{Body, NoParameters, Path, Query};
use super::problem::ApiResult;
use super::state::Shared;
use super::wire;
use crate::edits;

const MAX_INTERACTIONS: usize = 100_000;
const MAX_LABELS: usize = 100;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"interactions": [{"user_id": "1", "item_id": "7", "timestamp": "2024-01-31T09:30:00Z"}]})))]
pub struct NewInteractions {
    #[schema(min_items = 1, max_items = 100_000)]
    interactions: Vec<NewInteraction>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct NewInteraction {
    user_id: wire::UserId,
    item_id: wire::ItemId,
    /// The default is now.
    timestamp: Option<wire::Moment>,
    /// False keeps the item out of the user's lists without making it a positive. True by default.
    liked: Option<bool>,
}

#[derive(Serialize, ToSchema)]
pub struct InteractionsAdded {
    /// All but those that are dated before their user's deletion. A pair that was there already gets its later time and rating.
    accepted: usize,
}

/// Add interactions
///
/// The very next answer leaves them out, and if the model follows the history, counts them. Unknown users
/// and items are added. A call takes effect whole or not at all, and sending them again changes nothing.
#[utoipa::path(post, path = "/v1/interactions", tag = "data", request_body = NewInteractions,
    responses((status = OK, description = "They are stored", body = InteractionsAdded)))]
pub async fn add_interactions(
    state: Shared,
    _: Query<NoParameters>,
    Body(NewInteractions { interactions }): Body<NewInteractions>,
) -> ApiResult<Json<InteractionsAdded>> {
    let accepted = state.clicks.add(dataset_of(&interactions)?).await?;
    Ok(Json(InteractionsAdded { accepted }))
}

fn dataset_of(interactions: &[NewInteraction]) -> Result<Dataset> {
    let count = interactions.len();
    if !(1..=MAX_INTERACTIONS).contains(&count) {
        return Err(Code::InvalidField.because(format!("interactions: expected 1 to {MAX_INTERACTIONS}, not {count}")));
    }

    let now = chrono::Utc::now().timestamp_micros();
    let mut dataset = Dataset::default();
    for (place, one) in interactions.iter().enumerate() {
        let time = one
            .timestamp
            .as_ref()
            .map_or(Ok(now), |time| time.micros(format_args!("interactions[{place}].timestamp")))?;
        let user = dataset.user(one.user_id.0.as_str())?;
        let item = dataset.item(one.item_id.0.as_str())?;
        dataset.interactions.push(Interaction { user, item, time, rating: None, liked: one.liked.unwrap_or(true) });
    }
    Ok(dataset)
}

#[derive(Serialize, ToSchema)]
pub struct InteractionDeleted {
    /// Always true.
    deleted: bool,
}

/// Delete an interaction
///
/// The item no longer counts for the user, and can be listed for them again. The answer is the same whether or not
/// there was one. An import that holds it brings it back.
#[utoipa::path(delete, path = "/v1/users/{id}/interactions/{item}", tag = "data",
    params(("id" = String, Path, example = "1"), ("item" = String, Path, example = "7")),
    responses((status = OK, description = "It is gone", body = InteractionDeleted)))]
pub async fn delete_interaction(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path((user, item)): Path<(UserId, ItemId)>,
    _: Query<NoParameters>,
) -> ApiResult<Json<InteractionDeleted>> {
    edits::delete_interaction(&state.store, &actor, &user, &item).await?;
    Ok(Json(InteractionDeleted { deleted: true }))
}

/// For each attribute a string, a number, a boolean, or null to delete the label.
#[derive(Deserialize, ToSchema)]
#[schema(value_type = Object, examples(json!({"gender": "f", "age": null})))]
pub struct NewLabels(BTreeMap<AttributeName, Value>);

#[derive(Serialize, ToSchema)]
pub struct LabelsSet {
    user_id: wire::UserId,
    /// The names that were sent. No route shows a value.
    attributes: Vec<wire::AttributeName>,
}

/// Set a user's labels
///
/// Attributes that are not named stay as they are. Labels affect later fits only.
#[utoipa::path(put, path = "/v1/users/{id}/attributes", tag = "data", request_body = NewLabels,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "They are stored", body = LabelsSet)))]
pub async fn set_labels(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(user_id): Path<UserId>,
    _: Query<NoParameters>,
    Body(NewLabels(values)): Body<NewLabels>,
) -> ApiResult<Json<LabelsSet>> {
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
    let attributes = labels.keys().cloned().map(Into::into).collect();
    edits::set_labels(&state.store, &actor, &user_id, labels).await?;
    Ok(Json(LabelsSet { user_id: user_id.into(), attributes }))
}

#[derive(Serialize, ToSchema)]
pub struct UserDeleted {
    /// Always true.
    deleted: bool,
}

/// Delete a user
///
/// Their id, labels and interactions go, and no import or rollback brings them back. Repeating the
/// call changes nothing.
#[utoipa::path(delete, path = "/v1/users/{id}", tag = "data", params(("id" = String, Path, example = "4000")),
    responses((status = OK, description = "The user is gone", body = UserDeleted)))]
pub async fn delete_user(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(user): Path<UserId>,
    _: Query<NoParameters>,
) -> ApiResult<Json<UserDeleted>> {
    edits::delete_user(&state.store, &actor, &user).await?;
    Ok(Json(UserDeleted { deleted: true }))
}
