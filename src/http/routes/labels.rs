//! Users' labels.

use std::collections::BTreeMap;

use axum::{Extension, Json};
use recuse_core::dataset::{AttributeName, Label, UserId};
use recuse_core::error::{Code, Result};
use recuse_service::data;
use recuse_service::data::Labels;
use recuse_store::Actor;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::http::auth::caller::{Caller, Permission};
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Path, Query};
use crate::http::wire::problem::ApiResult;

const MAX_LABELS: usize = 100;
const MAX_USERS: usize = 10_000;

/// For each attribute a string, a number, a boolean, or null to delete the label.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = Object, examples(json!({"gender": "f", "age": null}))))]
pub struct NewLabels(BTreeMap<AttributeName, Value>);

impl NewLabels {
    fn checked(self) -> Result<Labels> {
        let Self(values) = self;
        if values.len() > MAX_LABELS {
            return Err(Code::InvalidField.because(format!("one call sets at most {MAX_LABELS} labels of a user")));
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
        Ok(labels)
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LabelsSet {
    user_id: UserId,
    /// The names that were sent. No route shows a value.
    attributes: Vec<AttributeName>,
    /// A sentence for each attribute in force that has too few labels now.
    warnings: Vec<String>,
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
    Body(values): Body<NewLabels>,
) -> ApiResult<Json<LabelsSet>> {
    if !values.0.values().all(Value::is_null) {
        caller.require(Permission::Feeds, "setting a label")?;
    }
    let labels = values.checked()?;
    let attributes = labels.keys().cloned().collect();
    data::set_labels(&state.store, &caller.actor, vec![(user_id.clone(), labels)]).await?;
    Ok(Json(LabelsSet { user_id, attributes, warnings: state.label_warnings().await? }))
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UsersStored {
    #[serde(flatten)]
    counts: wire::BulkStored,
    /// A sentence for each attribute in force that has too few labels now.
    warnings: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"users": [{"user_id": "1", "attributes": {"gender": "f"}}]}))))]
pub struct LabelledUsers {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<LabelledUser>, max_items = 10_000))]
    users: AtMost<LabelledUser, MAX_USERS>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct LabelledUser {
    user_id: UserId,
    attributes: NewLabels,
}

/// Set many users' labels
///
/// Each is as in `PUT /v1/users/{id}/attributes`. A call takes effect whole or not at all.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/users", tag = "data", request_body = LabelledUsers,
    responses((status = OK, description = "They are stored", body = UsersStored))))]
pub async fn put_users(
    state: Shared,
    Extension(actor): Extension<Actor>,
    _: Query<NoParameters>,
    Body(LabelledUsers { users }): Body<LabelledUsers>,
) -> ApiResult<Json<UsersStored>> {
    let accepted = users.len();
    let checked = |(place, user): (usize, LabelledUser)| {
        let labels = user
            .attributes
            .checked()
            .map_err(|cause| cause.code.because(format!("users[{place}].attributes: {cause}")))?;
        Ok((user.user_id, labels))
    };
    let users = users.0.into_iter().enumerate().map(checked).collect::<Result<_>>()?;
    let new = data::set_labels(&state.store, &actor, users).await?;
    Ok(Json(UsersStored { counts: wire::BulkStored { accepted, new }, warnings: state.label_warnings().await? }))
}
