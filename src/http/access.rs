//! Lets a request in if its key opens the route, and there is room.

use axum::extract::Request;
use axum::middleware::Next;
use axum::response::Response;
use recuse_core::error::Code;
use recuse_store::Actor;

use super::keys::Caller;
use super::problem::ApiResult;
use super::state::{AppState, Shared};

pub async fn require_any_key(state: Shared, request: Request, next: Next) -> ApiResult<Response> {
    let (Caller::Admin(actor) | Caller::Reader(actor)) = state.keys.identify(request.headers())?;
    let_in(&state, actor, request, next).await
}

pub async fn require_admin(state: Shared, request: Request, next: Next) -> ApiResult<Response> {
    let Caller::Admin(actor) = state.keys.identify(request.headers())? else {
        let detail = "the read key only gets recommendations and posts interactions; this route needs the admin key";
        return Err(Code::Forbidden.because(detail).into());
    };
    let_in(&state, actor, request, next).await
}

/// Hands the [`Actor`] on to the handler. Only now does the request take up room, so strangers take up none.
async fn let_in(state: &AppState, actor: Actor, mut request: Request, next: Next) -> ApiResult<Response> {
    let _room = state.admission.admit(&request)?;
    request.extensions_mut().insert(actor);
    Ok(next.run(request).await)
}
