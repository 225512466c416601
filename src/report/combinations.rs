//! Audits of the attribute sets that users are really served through.
//!
//! Six attributes make 63 sets, of which few are ever used. So a set is audited when it is first
//! reported, and the result is kept beside its guard, which never changes.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::audit::{Audit, audit};
use crate::dataset::{AttributeName, UserId};
use crate::erasure::{Base, Cohorts};
use crate::error::{Code, Error, Result};
use crate::jobs::{computed, load_classes};
use crate::numeric::Progress;
use crate::serving::{Erased, Snapshot};
use crate::store::{Actor, Combination, Store};

#[derive(Serialize, ToSchema)]
pub struct InUse {
    pub modules: Vec<Erased>,
    /// Whether it applies to every user whom no request lists.
    pub everyone: bool,
    /// How many listed users it applies to.
    pub listed_users: usize,
    /// For each attribute, the audit of all these modules and their guard together.
    pub audits: BTreeMap<AttributeName, Audit>,
    /// Why `audits` is empty, if it is.
    pub error: Option<Error>,
}

pub async fn in_use(store: &Store, snapshot: &Snapshot, user: Option<&UserId>) -> Result<Vec<InUse>> {
    let user = user.map(UserId::digest);
    let erased = |user| snapshot.erased(user).ok().filter(|modules| !modules.is_empty());
    let everyone = erased(None);
    let mut listed: BTreeMap<Vec<Erased>, usize> = BTreeMap::new();
    for one in snapshot
        .listed_users()
        .filter(|listed| user.is_none_or(|user| user == *listed))
        .filter_map(|user| erased(Some(user)))
    {
        *listed.entry(one).or_default() += 1;
    }
    if let Some(modules) = erased(user) {
        listed.entry(modules).or_default();
    }
    let mut found = Vec::new();
    for (modules, listed_users) in listed {
        let (audits, error) = match audits(store, snapshot, &modules).await {
            Ok(audits) => (audits, None),
            Err(error) if error.code == Code::Unavailable => return Err(error),
            Err(error) => (BTreeMap::new(), Some(error)),
        };
        found.push(InUse { everyone: everyone.as_ref() == Some(&modules), modules, listed_users, audits, error });
    }
    Ok(found)
}

async fn audits(store: &Store, snapshot: &Snapshot, modules: &[Erased]) -> Result<BTreeMap<AttributeName, Audit>> {
    let (stack, model) = (snapshot.stack(modules)?.clone(), snapshot.model()?.clone());
    let mut read = store.read().await?;
    if let [only] = modules {
        return Ok(BTreeMap::from([(only.attribute.clone(), read.module(only.module_version).await?.audit)]));
    }
    let combination = Combination(modules.iter().map(|module| module.module_version).collect());
    if let Some(kept) = read.joint_audits(&combination).await? {
        return Ok(kept);
    }
    let mut classes = Vec::new();
    for module in modules {
        classes.push((module.attribute.clone(), load_classes(&mut read, &model, &module.attribute).await?));
    }
    let histories = read.histories().await?;
    drop(read);

    let audits = computed(move || {
        let base = Base { model: &model, histories: &histories };
        let one = |(name, classes)| {
            Ok((name, audit(base, &Cohorts::of(&model, &[&classes]), &classes, &stack, &Progress::default())?))
        };
        classes.into_iter().map(one).collect()
    })
    .await?;
    let mut write = store.write(&Actor("report".into())).await?;
    write.keep_joint_audits(&combination, &audits).await?;
    write.commit().await?;
    Ok(audits)
}
