//! Lets a request in if its key opens the route, and there is room.
//!
//! A named key is checked against a revision that was read after the request came, so a revocation holds at once.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use recuse_core::error::Result;

use super::admission::Traffic;
use super::caller::{Caller, Permission};
use super::keys::Credential;
use super::problem::ApiResult;
use super::state::AppState;

/// Hands the [`Caller`] and their actor on to the handler.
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

    // Only now, so that strangers take up no room.
    let _room = state.admission.admit(traffic)?;
    request.extensions_mut().insert(caller.actor.clone());
    request.extensions_mut().insert(caller);
    let response = next.run(request).await;

    if let (Traffic::Answer, Credential::ToLookUp(digest)) = (traffic, &credential) {
        state.keys.look_up(digest.as_deref(), state.live.latest().keys())?;
    }
    Ok(response)
}

async fn look_up(state: &AppState, digest: Option<&str>, traffic: Traffic) -> Result<Caller> {
    match traffic {
        // It changes nothing, and reads the revision itself. So it is checked again when it is ready.
        // A key that is sent to a service without any may be its first, and must not pass for an admin's.
        Traffic::Answer
            if let keys = state.live.latest().keys()
                && (digest.is_none() || !keys.is_empty())
                && let Ok(caller) = state.keys.look_up(digest, keys) =>
        {
            Ok(caller)
        }
        Traffic::Answer | Traffic::Other => state.keys.look_up(digest, state.live.current().await.keys()),
        Traffic::Objection => state.keys.look_up(digest, &state.store.access_keys_urgently().await?),
    }
}
