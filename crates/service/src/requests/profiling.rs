//! The switch that gives one user the popular list. Off is a request like any other, for the attribute `*`.

use recuse_core::audit::Limits;
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Overrides;
use recuse_core::error::Result;
use recuse_store::{
    Actor, Fallback, Listing, NewRequest, ReadTransaction, Request, RequestFilter, RequestSpec, Status, Store, Window,
};
use uuid::Uuid;

use super::filing::{check_reason, remove_user, withdraw};

/// The active request that switches this user's profiling off, if any.
pub async fn switched_off(read: &mut ReadTransaction, user: &UserId) -> Result<Option<Request>> {
    Ok(all_switched_off(read, user).await?.pop())
}

/// There can be several, from syncs and from merged visitors.
async fn all_switched_off(read: &mut ReadTransaction, user: &UserId) -> Result<Vec<Request>> {
    let filter = RequestFilter {
        user: Some(user.clone()),
        attribute: Some(AttributeName::everything()),
        status: Some(Status::Active),
        ..RequestFilter::default()
    };
    Ok(read.requests(&filter, Window::ALL).await?.items)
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
    if enabled {
        return switch_on(store, actor, user).await.map(|()| None);
    }
    let mut write = store.write(actor).await?;
    // A sync's request does not count, since the next sync may end it.
    let request = match all_switched_off(&mut write, user).await?.into_iter().rfind(|request| request.source.is_none())
    {
        None => {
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
        unchanged => unchanged,
    };
    write.commit().await?;
    Ok(request)
}

async fn switch_on(store: &Store, actor: &Actor, user: &UserId) -> Result<()> {
    let requests = all_switched_off(&mut store.read().await?, user).await?;
    for request in requests {
        // After a merge was undone, even the switch's own request may list someone else, who keeps it.
        match request.source.is_some() || store.read().await?.is_shared(&request, user.digest()).await? {
            true => drop(remove_user(store, actor, request.id, user).await?),
            false => withdraw(store, actor, request.id).await?,
        }
    }
    Ok(())
}
