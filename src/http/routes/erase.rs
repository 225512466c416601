//! Erasure of vectors that the caller's own model made.

use std::iter::zip;

use axum::response::Response;
use recuse_core::dataset::UserId;
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_service::serving::{Audience, Person, Snapshot};
use serde::{Deserialize, Serialize};

use crate::http::server::state::{AppState, Shared};
use crate::http::wire;
use crate::http::wire::answer::at_revision;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Query};
use crate::http::wire::problem::ApiResult;

const MAX_ROWS: usize = 10_000;
/// A rough cost, which only decides on which thread the work is done.
const NS_PER_VALUE: usize = 100;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"model_version": 1, "rows": [{"user_id": "1", "vector": [0.3, -1.2]}]}))))]
pub struct EraseBody {
    /// The model that made the vectors. It must be the active one.
    model_version: i64,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<EraseRow>, min_items = 1, max_items = 10_000))]
    rows: AtMost<EraseRow, MAX_ROWS>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct EraseRow {
    /// Without it, only the requests for everyone apply.
    user_id: Option<UserId>,
    vector: wire::Vector,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ErasedRows {
    model_version: i64,
    /// One for each row, in their order. All are from the same revision.
    results: Vec<ErasedRow>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct ErasedRow {
    user_id: Option<UserId>,
    /// In the form that it was sent in. Null while the user must get the popular list: do not use yours then.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<wire::Vector>))]
    vector: Option<Returned>,
    erased: Vec<Erased>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Returned {
    /// With all its digits.
    AsSent(wire::Vector),
    Numbers(Vec<f32>),
    Base64(wire::Base64Vector),
}

impl Returned {
    fn in_form_of(sent: &wire::Vector, erased: Vec<f32>) -> Self {
        match sent {
            wire::Vector::Numbers(_) => Self::Numbers(erased),
            wire::Vector::Base64(_) => Self::Base64(wire::Base64Vector(erased)),
        }
    }
}

/// Erase your own vectors
///
/// Each passes through every module that covers its user. An uncovered user's vector comes back as it went in.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/erase", tag = "serving", request_body = EraseBody,
    responses((status = OK, description = "The vectors", body = ErasedRows,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn erase_vectors(state: Shared, _: Query<NoParameters>, Body(body): Body<EraseBody>) -> ApiResult<Response> {
    let rows = body.rows.len();
    if rows == 0 {
        return Err(Code::InvalidField.because(format!("rows: expected 1 to {MAX_ROWS}, not 0")).into());
    }

    let ids = body.rows.iter().filter_map(|row| row.user_id.clone()).collect();
    let (snapshot, people) = state.live.current_for(ids).await;
    let cost_ns = rows * body.rows[0].vector.dim() * NS_PER_VALUE;
    let shared = state.clone();
    let answer = move || erase(&shared, &snapshot, people, body).map(|erased| at_revision(&snapshot, erased));
    Ok(state.admission.scan(cost_ns, answer).await??)
}

/// `people` are those of the rows that name one.
fn erase(
    state: &AppState,
    snapshot: &Snapshot,
    people: Vec<Person>,
    EraseBody { model_version, rows }: EraseBody,
) -> Result<ErasedRows> {
    let dim = snapshot.dim_of_sent(model_version)?;
    let mut people = people.into_iter();
    let audience = |(place, row): (usize, &EraseRow)| {
        let vector = row.vector.with_dim(dim, format_args!("rows[{place}].vector"))?;
        Ok(Audience::Vector { user: row.user_id.as_ref().and_then(|_| people.next()), vector })
    };
    let audiences: Vec<Audience> = rows.iter().enumerate().map(audience).collect::<Result<_>>()?;
    state.drift.observe(snapshot, audiences.iter().filter_map(Audience::sent_vector));

    let result = |(row, audience): (EraseRow, Audience)| {
        let (vector, erased) = match snapshot.embedding(&audience) {
            Ok(served) if served.erased.is_empty() => (Some(Returned::AsSent(row.vector)), Vec::new()),
            Ok(served) => (Some(Returned::in_form_of(&row.vector, served.vector)), served.erased),
            Err(_) => (None, Vec::new()),
        };
        ErasedRow { user_id: row.user_id, vector, erased }
    };
    Ok(ErasedRows { model_version, results: zip(rows.0, audiences).map(result).collect() })
}
