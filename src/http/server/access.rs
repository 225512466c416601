//! Lets a request in if its key opens the route, and there is room.
//!
//! A named key is checked against a revision that was read after the request came, so a revocation holds at once.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use recuse_core::error::Result;

use super::admission::Traffic;
use super::state::AppState;
use crate::http::auth::caller::{Caller, Permission};
use crate::http::auth::keys::Credential;
use crate::http::wire::problem::ApiResult;

/// Middleware that checks the key, its role and admission, and passes the [`Caller`] and actor to the handler.
pub async fn require(
    State((state, permission)): State<(Arc<AppState>, Permission)>,
    mut request: Request,
    next: Next,
) -> ApiResult<Response> {
    let traffic = Traffic::of(&request, permission);
    let credential = state.keys.credential(request.headers());
    let caller = match &credential {
        Credential::Settled(caller) => caller.clone()?,
        Credential::ToLookUp(digest) => look_up(&state, digest.as_deref(), traffic).await?,
    };
    caller.require(permission, "this route")?;

    // Admit after authentication, so that callers without a valid key take no permit.
    let _room = state.admission.admit(traffic)?;
    request.extensions_mut().insert(caller.actor.clone());
    request.extensions_mut().insert(caller);
    let response = next.run(request).await;

    if let (Traffic::Answer, Credential::ToLookUp(digest)) = (traffic, &credential) {
        state.keys.look_up(digest.as_deref(), &state.named_keys.latest())?;
    }
    Ok(response)
}

async fn look_up(state: &AppState, digest: Option<&str>, traffic: Traffic) -> Result<Caller> {
    // An answer changes nothing, and reads the revision itself. So it starts on the keys that are known, and is checked
    // again when it is ready. A key that is sent to a service without any may be its first, and must not pass for an admin's.
    let known = state.named_keys.latest();
    if traffic == Traffic::Answer
        && (digest.is_none() || !known.is_empty())
        && let Ok(caller) = state.keys.look_up(digest, &known)
    {
        return Ok(caller);
    }
    state.keys.look_up(digest, &state.named_keys.current().await?)
}

/// The cross-site check. Rereads the keys before refusing, since a first key may just have been created.
pub async fn check_origin(state: &AppState, headers: &HeaderMap) -> Result<()> {
    match state.keys.check_origin(headers, &state.named_keys.latest()) {
        Ok(()) => Ok(()),
        Err(_) => state.keys.check_origin(headers, &state.named_keys.current().await?),
    }
}
