//! The switch that gives one user the popular list. Off is a request like any other, for the attribute `*`.

use recuse_core::audit::Limits;
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Overrides;
use recuse_core::error::Result;
use recuse_store::{
    Actor, Fallback, Listing, NewRequest, ReadTransaction, Request, RequestFilter, RequestSpec, Status, Store, Window,
};
use uuid::Uuid;

use super::filing::check_reason;

/// The active request that switches this user's profiling off, if any.
pub async fn switched_off(read: &mut ReadTransaction, user: &UserId) -> Result<Option<Request>> {
    let filter = RequestFilter {
        user: Some(user.clone()),
        attribute: Some(AttributeName::everything()),
        status: Some(Status::Active),
        ..RequestFilter::default()
    };
    Ok(read.requests(&filter, Window::ALL).await?.items.pop())
}

/// Switches profiling on or off, and returns the new [`switched_off`]. Idempotent; needs no model or known user.
pub async fn switch(
    store: &Store,
    actor: &Actor,
    user: &UserId,
    enabled: bool,
    reason: Option<String>,
) -> Result<Option<Request>> {
    check_reason(reason.as_deref())?;
    let mut write = store.write(actor).await?;
    let request = match (switched_off(&mut write, user).await?, enabled) {
        (Some(request), true) => write.withdraw_request(&request).await.map(|()| None)?,
        (None, false) => {
            let spec = RequestSpec {
                attribute: AttributeName::everything(),
                overrides: Overrides::default(),
                limits: Limits::default(),
                until_active: Some(Fallback::Popular),
                reason,
            };
            let number = write.reserve_requests(1).await?;
            let listings = [Listing::of(user)];
            let new = NewRequest { id: Uuid::new_v4(), number, spec: &spec, listings: Some(&listings), source: None };
            let staged = write.stage_request(new).await?;
            let request = write.add_request(staged, None).await?;
            Some(write.activate_request(&request, None).await?)
        }
        (unchanged, _) => unchanged,
    };
    write.commit().await?;
    Ok(request)
}
