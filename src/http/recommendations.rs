use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use super::Shared;
use super::extract::{Body, Nothing, Path, Query};
use super::listing::{ListBody, ListQuery, keys};
use super::router::REVISION;
use crate::dataset::{ItemId, UserId};
use crate::error::{Code, Result};
use crate::serving::{Audience, Embedding, Recommendations, SimilarItems, Snapshot};

const MOST_USERS: usize = 10_000;
/// In all the lists of one call.
const MOST_LISTED: usize = 1_000_000;
const MOST_SESSION_ITEMS: usize = 100_000;

fn at_revision(snapshot: &Snapshot, body: impl Serialize) -> Response {
    // Room for a top 10, where `Json` would grow its buffer four times.
    let mut bytes = Vec::with_capacity(2048);
    serde_json::to_writer(&mut bytes, &body).expect("an answer is plain data");
    let headers =
        [(header::CONTENT_TYPE, HeaderValue::from_static("application/json")), (REVISION, snapshot.revision().into())];
    (headers, axum::body::Body::from(bytes)).into_response()
}

/// Get a user's top items
///
/// The user's vector first passes through every module that covers them. A user who came after the
/// training is folded in from their history. One without a vector, known or not, gets the popular list.
#[utoipa::path(get, path = "/v1/users/{id}/recommendations", tag = "serving",
    params(("id" = String, Path, example = "1"), ListQuery),
    responses((status = OK, description = "The list", body = Recommendations,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn get_recommendations(
    service: Shared,
    Path(user): Path<UserId>,
    Query(query): Query<ListQuery>,
) -> Result<Response> {
    let snapshot = service.live.current().await;
    let filters = query.into_filters(snapshot.catalogue())?;
    let effort = snapshot.effort(&filters);
    let answer = move || at_revision(&snapshot, snapshot.recommend(&[Audience::User(user)], &filters).pop());
    service.admission.scan(effort, answer).await
}

#[derive(Serialize, ToSchema)]
pub struct ManyLists<'a> {
    /// One for each user, or one for the session. All are from the same revision.
    results: Vec<Recommendations<'a>>,
}

fn audiences(body: &ListBody, snapshot: &Snapshot, depth: usize) -> Result<Vec<Audience>> {
    let fault = match (&body.users, &body.history, &body.user_id) {
        (Some(users), None, None) if !(1..=MOST_USERS).contains(&users.len()) => {
            format!("users: expected 1 to {MOST_USERS} ids, not {}", users.len())
        }
        (Some(users), None, None) if users.len() * depth > MOST_LISTED => {
            format!("the lists of one call hold at most {MOST_LISTED} items; send fewer users, or lower k")
        }
        (Some(users), None, None) => return Ok(users.iter().cloned().map(Audience::User).collect()),
        (None, Some(history), _) if history.len() > MOST_SESSION_ITEMS => {
            format!("history: at most {MOST_SESSION_ITEMS} items")
        }
        (None, Some(history), user) => {
            let mut history = keys(snapshot.catalogue(), history);
            history.sort_unstable();
            history.dedup();
            return Ok(vec![Audience::Session { user: user.clone(), history }]);
        }
        _ => "send either `users`, or `history` with or without a `user_id`".into(),
    };
    Err(Code::InvalidField.because(fault))
}

/// Get lists for many users, or for a session
///
/// A session's vector passes through the modules of every request for everyone.
#[utoipa::path(post, path = "/v1/recommendations", tag = "serving", request_body = ListBody,
    responses((status = OK, description = "The lists", body = ManyLists,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn post_recommendations(service: Shared, _: Query<Nothing>, Body(body): Body<ListBody>) -> Result<Response> {
    let snapshot = service.live.current().await;
    let filters = body.filters(snapshot.catalogue())?;
    let audiences = audiences(&body, &snapshot, filters.k + filters.offset + filters.cursor.0.len())?;
    let effort = snapshot.effort(&filters).saturating_mul(audiences.len());
    let answer = move || at_revision(&snapshot, ManyLists { results: snapshot.recommend(&audiences, &filters) });
    service.admission.scan(effort, answer).await
}

/// Get the items most like an item
///
/// The score is the cosine of the two item vectors. No user's vector is involved, so `include_seen`
/// and `calibrate` change nothing.
#[utoipa::path(get, path = "/v1/items/{id}/similar", tag = "serving",
    params(("id" = String, Path, example = "1"), ListQuery),
    responses((status = OK, description = "The list", body = SimilarItems,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn get_similar(
    service: Shared,
    Path(item): Path<ItemId>,
    Query(query): Query<ListQuery>,
) -> Result<Response> {
    let snapshot = service.live.current().await;
    let filters = query.into_filters(snapshot.catalogue())?;
    // It reads every vector in full, and twice.
    let effort = snapshot.effort(&filters).saturating_mul(10);
    service.admission.scan(effort, move || Ok(at_revision(&snapshot, snapshot.similar(item, &filters)?))).await?
}

/// Get a user's vector, as served
#[utoipa::path(get, path = "/v1/users/{id}/embedding", tag = "serving",
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The vector", body = Embedding,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn get_embedding(service: Shared, Path(user): Path<UserId>, _: Query<Nothing>) -> Result<Response> {
    let snapshot = service.live.current().await;
    Ok(at_revision(&snapshot, snapshot.embedding(user)?))
}
