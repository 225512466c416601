//! Filing, settling and withdrawing unlearning requests.

use itertools::Itertools;
use uuid::Uuid;

use crate::dataset::{AttributeName, Census, UserId};
use crate::error::{Code, Error, Result};
use crate::store::{
    Actor, Ask, Failure, Lineup, ModuleRecord, Read, RequestFilter, RequestRecord, Scope, Status, Store, Task, Window,
};

/// Each subset of the attributes needs a guard of its own.
pub const MOST_ATTRIBUTES: usize = 6;

/// What a request needs, given the modules there are.
pub(super) enum Need<'a> {
    Reuse(&'a ModuleRecord),
    Train,
    /// The module in force is not good enough for this request, and others rely on it.
    Fail(Failure),
    Refuse(Error),
}

pub(super) fn need<'a>(lineup: &'a Lineup, ask: &Ask) -> Need<'a> {
    let Some(module) = lineup.modules.get(&ask.attribute) else {
        return room_for(lineup, &ask.attribute).map_or_else(Need::Refuse, |()| Need::Train);
    };
    let (name, version) = (&module.attribute, module.version);
    match (ask.choice.admits(&module.recipe), ask.limits.check(&module.audit)) {
        // Made for another request's limit, it may be gentler than this one is owed.
        _ if !module.in_force && module.recipe.tuned && ask.limits.max_attack_auc.is_none() => Need::Train,
        (true, Ok(())) => Need::Reuse(module),
        _ if !module.in_force => Need::Train,
        (false, _) => Need::Refuse(Code::ModuleConflict.because(format!(
            "module {version} is in force for `{name}` with {}; leave out `method` and `params` to use it, or \
             replace it with POST /v1/modules",
            module.recipe
        ))),
        (true, Err(error)) => {
            let detail =
                format!("{error}; module {version} is in force for `{name}`, and POST /v1/modules replaces it");
            Need::Fail(Failure { error: Error { detail, ..error }, audit: Some(Box::new(module.audit.clone())) })
        }
    }
}

pub(super) fn room_for(lineup: &Lineup, attribute: &AttributeName) -> Result<()> {
    let others = lineup.in_force().map(|module| &module.attribute).filter(|name| *name != attribute).collect_vec();
    if others.len() < MOST_ATTRIBUTES {
        return Ok(());
    }
    let detail =
        format!("at most {MOST_ATTRIBUTES} attributes can be in force, and these are: {}", others.iter().join(", "));
    Err(Code::TooManyAttributes.because(detail))
}

/// Refuses at once what a job could only fail at.
pub(super) async fn check_trainable(read: &mut Read, attribute: &AttributeName) -> Result<()> {
    let record = read.attribute(attribute).await?;
    if !record.census.classes.is_empty() {
        return Ok(());
    }
    // Labels may have been added since they were counted.
    Census::take(attribute, &record.definition, &read.labels(attribute).await?).obstacle.map_or(Ok(()), Err)
}

pub enum Filed {
    /// In force at once, with a module that was there already.
    Active(Box<RequestRecord>),
    New(Uuid),
    Replayed(Uuid),
}

/// Stores a request for `users`, who are sorted, or for everyone.
pub async fn file(
    store: &Store,
    actor: &Actor,
    ask: &Ask,
    users: Option<&[UserId]>,
    key: Option<&str>,
) -> Result<Filed> {
    let mut write = store.write(actor).await?;
    if let Some(key) = key
        && let Some(first) = write.replay(key, ask, users).await?
    {
        return Ok(Filed::Replayed(first.id));
    }
    let lineup = write.lineup().await?;
    lineup.model()?;
    let request = write.add_request(ask, users, key).await?;
    match need(&lineup, ask) {
        Need::Reuse(module) => {
            let request = write.activate_request(&request, module).await?;
            write.commit().await?;
            let record = RequestRecord { request, users: users.map(Vec::from), audit: Some(module.audit.clone()) };
            return Ok(Filed::Active(record.into()));
        }
        Need::Fail(failure) => write.fail_request(&request, &failure).await?,
        Need::Refuse(error) => return Err(error),
        Need::Train => {
            check_trainable(&mut write, &ask.attribute).await?;
            write.add_job(request.id, &Task::Unlearn).await?;
        }
    }
    write.commit().await?;
    Ok(Filed::New(request.id))
}

pub async fn withdraw(store: &Store, actor: &Actor, id: Uuid) -> Result<()> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    write.withdraw_request(&request).await?;
    write.commit().await
}

/// Takes a user off a request, and returns the others for its attribute that still cover them.
pub async fn remove_user(store: &Store, actor: &Actor, id: Uuid, user: &UserId) -> Result<Vec<Uuid>> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    if request.scope == Scope::Everyone {
        let detail =
            "this request covers everyone, so no one user can be taken off it; withdraw it and list the others";
        return Err(Code::WrongScope.because(detail));
    }
    write.remove_user(&request, user).await?;
    let filter =
        RequestFilter { user: Some(user.clone()), attribute: Some(request.ask.attribute), ..RequestFilter::default() };
    let mut others = write.requests(&filter, Window::ALL).await?.items;
    others.retain(|other| match other.status {
        Status::Queued | Status::Training | Status::Active => true,
        Status::Failed => other.ask.until_active.is_some(),
        Status::Withdrawn => false,
    });
    write.commit().await?;
    Ok(others.iter().map(|other| other.id).collect())
}
