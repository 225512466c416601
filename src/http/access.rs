//! Lets a request in if its key opens the route, and there is room.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;

use super::keys::Caller;
use super::problem::ApiResult;
use super::state::{AppState, Shared};

pub async fn require_any_key(state: Shared, request: Request, next: Next) -> ApiResult<Response> {
    let caller = state.keys.identify(request.headers())?;
    let_in(&state, caller, request, next).await
}

pub async fn require_admin(state: Shared, request: Request, next: Next) -> ApiResult<Response> {
    let caller = state.keys.identify(request.headers())?;
    caller.require_admin("this route")?;
    let_in(&state, caller, request, next).await
}

/// Hands the [`Caller`] and their actor on to the handler. Only now does the request take up room, so strangers take up none.
async fn let_in(state: &AppState, caller: Caller, mut request: Request, next: Next) -> ApiResult<Response> {
    let _room = state.admission.admit(&request)?;
    request.extensions_mut().insert(caller.actor().clone());
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}
