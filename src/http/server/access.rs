//! Lets a request in if its key opens the route, and there is room.
//!
//! A named key is checked against a revision that was read after the request came, so a revocation holds at once.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use recuse_core::error::Result;
use recuse_service::keys::KeyCheck;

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
    if traffic == Traffic::Clicks {
        request.extensions_mut().insert(key_check(state.clone(), credential.clone()));
    }
    let response = next.run(request).await;

    if let Credential::ToLookUp(digest) = &credential {
        let named_keys = match traffic {
            Traffic::Answer => state.named_keys.latest(),
            // It may have been refused before its key was checked.
            Traffic::Clicks if response.status().is_client_error() => state.named_keys.current().await?,
            _ => return Ok(response),
        };
        state.keys.look_up(digest.as_deref(), &named_keys)?;
    }
    Ok(response)
}

fn key_check(state: Arc<AppState>, credential: Credential) -> KeyCheck {
    Arc::new(move |named_keys| match &credential {
        Credential::Settled(_) => Ok(()),
        Credential::ToLookUp(digest) => state.keys.look_up(digest.as_deref(), named_keys).map(drop),
    })
}

async fn look_up(state: &AppState, digest: Option<&str>, traffic: Traffic) -> Result<Caller> {
    // An answer and a commit of clicks read the database themselves. So they start on the keys that are known, and are checked
    // again after that read. A key that is sent to a service without any may be its first, and must not pass for an admin's.
    let known = state.named_keys.latest();
    if matches!(traffic, Traffic::Answer | Traffic::Clicks)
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
