use axum::Extension;
use axum::response::Response;
use itertools::Itertools;
use recuse_core::dataset::{ItemId, ItemKey, UserId};
use recuse_core::error::{Code, Result};
use recuse_service::serving::{Audience, Filters, Person, Snapshot};
use serde::Serialize;

use super::listing::{ExplainQuery, ListBody, ListQuery, MAX_USERS, keys};
use crate::http::auth::caller::{Caller, Permission};
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::answer::at_revision;
use crate::http::wire::extract::{Body, NoParameters, Path, Query};
use crate::http::wire::problem::ApiResult;

/// In all the lists of one call.
const MAX_LISTED: usize = 1_000_000;
/// An explanation costs fifty lists.
const MAX_EXPLAINED_USERS: usize = 100;

fn lists<'a>(snapshot: &'a Snapshot, audiences: &[Audience], filters: &Filters) -> Vec<wire::Recommendations<'a>> {
    let lists = audiences.iter().zip(snapshot.recommend(audiences, filters));
    lists.map(|(audience, list)| wire::Recommendations::new(audience.user_id().cloned(), list)).collect()
}

pub fn check_explanation(caller: &Caller, filters: &Filters, users: usize) -> Result<()> {
    if !filters.explain {
        return Ok(());
    }
    caller.require(Permission::Everything, "`explain` shows a user's history, and")?;
    match users <= MAX_EXPLAINED_USERS {
        true => Ok(()),
        false => {
            Err(Code::InvalidField.because(format!("users: at most {MAX_EXPLAINED_USERS} with `explain`, not {users}")))
        }
    }
}

/// Get a user's top items
///
/// The user's vector first passes through every module that covers them. A user without a vector, known or not, gets the popular list.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/users/{id}/recommendations", tag = "serving",
    params(("id" = String, Path, example = "1"), ListQuery),
    responses((status = OK, description = "The list", body = wire::Recommendations,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn get_recommendations(
    state: Shared,
    Extension(caller): Extension<Caller>,
    Path(user): Path<UserId>,
    Query(query): Query<ListQuery>,
) -> ApiResult<Response> {
    if query.user_id.is_some() {
        return Err(Code::InvalidParameter.because("user_id: this route has its user in the path").into());
    }
    let (snapshot, user) = state.live.current_for_one(user).await;
    let filters = query.filters(snapshot.catalogue(), &caller)?;
    let filters = Filters { preview: query.preview, ..filters };
    check_explanation(&caller, &filters, 1)?;
    if let Some(attribute) = &filters.preview {
        caller.require(Permission::Everything, "`preview` shows what a module changes for one user, and")?;
        snapshot.check_preview(&user, attribute)?;
    }
    let cost_ns = snapshot.cost_ns(&filters);
    let answer = move || at_revision(&snapshot, lists(&snapshot, &[Audience::User(user)], &filters).pop());
    Ok(state.admission.scan(cost_ns, answer).await?)
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ManyLists<'a> {
    /// One for each user, or one for the session or the vector. All are from the same revision.
    results: Vec<wire::Recommendations<'a>>,
}

/// The users that the body names.
fn ids_in(body: &ListBody) -> Result<Vec<UserId>> {
    if body.users.as_ref().is_some_and(|users| users.is_empty()) {
        return Err(Code::InvalidField.because(format!("users: expected 1 to {MAX_USERS} ids, not 0")));
    }
    Ok(body.users.as_deref().unwrap_or_default().iter().chain(&body.user_id).cloned().collect())
}

fn audiences(body: &ListBody, mut people: Vec<Person>, snapshot: &Snapshot, depth: usize) -> Result<Vec<Audience>> {
    let user = people.pop_if(|_| body.user_id.is_some());
    let fault = match (&body.users, &body.history, &body.vector, body.model_version) {
        (Some(_), None, None, None) if user.is_none() => return many_users(people, depth),
        (None, Some(history), None, None) => {
            return Ok(vec![Audience::Session { user, history: session(history, snapshot) }]);
        }
        (None, None, Some(vector), Some(model_version)) => {
            let vector = vector.with_dim(snapshot.dim_of_sent(model_version)?, "vector")?;
            return Ok(vec![Audience::Vector { user, vector }]);
        }
        (None, None, Some(_), None) => "model_version: a vector must name the model that made it",
        _ => "send either `users`, or `history`, or `vector` and `model_version`; the last two may have a `user_id`",
    };
    Err(Code::InvalidField.because(fault))
}

fn many_users(people: Vec<Person>, depth: usize) -> Result<Vec<Audience>> {
    if people.len() * depth > MAX_LISTED {
        let detail = format!("the lists of one call hold at most {MAX_LISTED} items; send fewer users, or lower k");
        return Err(Code::InvalidField.because(detail));
    }
    Ok(people.into_iter().map(Audience::User).collect())
}

/// A repeated item counts once, at its last place.
fn session(history: &[ItemId], snapshot: &Snapshot) -> Vec<ItemKey> {
    let mut history = keys(snapshot.catalogue(), history).into_iter().rev().unique().collect_vec();
    history.reverse();
    history
}

/// Get lists for many users, a session or your own vector
///
/// The last two pass through the modules of every request for everyone, and of those that list their `user_id`.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/recommendations", tag = "serving", request_body = ListBody, params(ExplainQuery),
    responses((status = OK, description = "The lists", body = ManyLists,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn post_recommendations(
    state: Shared,
    Extension(caller): Extension<Caller>,
    Query(query): Query<ExplainQuery>,
    Body(body): Body<ListBody>,
) -> ApiResult<Response> {
    if body.vector.is_some() {
        caller.require(Permission::Vectors, "`vector` lets a caller probe the modules, and")?;
    }
    let (snapshot, people) = state.live.current_for(ids_in(&body)?).await;
    let mut filters = body.filters(snapshot.catalogue(), &caller)?;
    filters.explain |= query.explain.unwrap_or(false);
    let audiences = audiences(&body, people, &snapshot, filters.k + filters.offset + filters.shown.len())?;
    check_explanation(&caller, &filters, audiences.len())?;
    if let Some(vector) = audiences[0].sent_vector() {
        state.drift.observe(&snapshot, [vector]);
    }
    let cost_ns = snapshot.cost_ns(&filters).saturating_mul(audiences.len());
    let answer = move || at_revision(&snapshot, ManyLists { results: lists(&snapshot, &audiences, &filters) });
    Ok(state.admission.scan(cost_ns, answer).await?)
}

/// Get the items most like an item
///
/// The score is the cosine of the two item vectors, scaled down for an item that was learnt from fewer than ten users, or
/// placed by its content alone. No user's vector is involved, so `at`,
/// `calibrate`, `explain` and `preview` change nothing.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/items/{id}/similar", tag = "serving",
    params(("id" = String, Path, example = "1"), ListQuery),
    responses((status = OK, description = "The list", body = wire::SimilarItems,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn get_similar(
    state: Shared,
    Extension(caller): Extension<Caller>,
    Path(item): Path<ItemId>,
    Query(query): Query<ListQuery>,
) -> ApiResult<Response> {
    let (snapshot, user) = state.live.current_for_any(query.user_id.clone()).await;
    let filters = query.filters(snapshot.catalogue(), &caller)?;
    let cost_ns = snapshot.similar_cost_ns(&filters);
    let answer = move || {
        let list = snapshot.similar(snapshot.catalogue().item_key(item.as_str()), user.as_ref(), &filters)?;
        Ok(at_revision(
            &snapshot,
            wire::SimilarItems { item_id: item, page: list.page.into(), model_version: list.model_version },
        ))
    };
    state.admission.scan(cost_ns, answer).await?
}

/// Get the items that most users had
///
/// With `days`, those of the newest days. With `at`, the fitted trend that a newcomer gets.
/// No user's vector is involved, so `calibrate`, `explain` and `preview` change nothing.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/popular", tag = "serving", params(ListQuery),
    responses((status = OK, description = "The list", body = wire::Recommendations,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn get_popular(
    state: Shared,
    Extension(caller): Extension<Caller>,
    Query(query): Query<ListQuery>,
) -> ApiResult<Response> {
    let (snapshot, user) = state.live.current_for_any(query.user_id.clone()).await;
    let filters = query.filters(snapshot.catalogue(), &caller)?;
    let cost_ns = snapshot.cost_ns(&filters);
    let answer = move || {
        let list = snapshot.popular(user.as_ref(), &filters);
        at_revision(&snapshot, wire::Recommendations::new(user.map(|user| user.id), list))
    };
    Ok(state.admission.scan(cost_ns, answer).await?)
}

/// Get a user's vector, as served
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/users/{id}/embedding", tag = "serving",
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The vector", body = wire::Embedding,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn get_embedding(state: Shared, Path(user): Path<UserId>, _: Query<NoParameters>) -> ApiResult<Response> {
    let (snapshot, person) = state.live.current_for_one(user.clone()).await;
    let embedding = snapshot.embedding(&Audience::User(person))?;
    Ok(at_revision(&snapshot, wire::Embedding::new(user, embedding)))
}
