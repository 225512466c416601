//! The sets of modules that users are really served through.

use std::collections::BTreeMap;

use recuse_core::audit::Audit;
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Error, Result};
use recuse_store::ReadTransaction;

use crate::serving::{Snapshot, set_of};

pub struct InUse {
    pub modules: Vec<Erased>,
    /// Whether the set applies to every user whom no request lists.
    pub everyone: bool,
    /// How many listed users the set applies to.
    pub listed_users: usize,
    /// For each attribute, the newest audit of the set's eraser.
    pub audits: BTreeMap<AttributeName, Audit>,
    /// Why `audits` is empty, if it is.
    pub error: Option<Error>,
}

pub async fn in_use(read: &mut ReadTransaction, snapshot: &Snapshot, user: Option<&UserId>) -> Result<Vec<InUse>> {
    let user = user.map(UserId::digest);
    let erased = |user| snapshot.erased(user).ok().filter(|modules| !modules.is_empty());
    let everyone = erased(None);
    let mut listed: BTreeMap<Vec<Erased>, usize> = BTreeMap::new();
    let users: Vec<_> = match user {
        Some(user) => snapshot.lists(user).then_some(user).into_iter().collect(),
        None => snapshot.listed_users().collect(),
    };
    for one in users.into_iter().filter_map(|user| erased(Some(user))) {
        *listed.entry(one).or_default() += 1;
    }
    if let Some(modules) = erased(user) {
        listed.entry(modules).or_default();
    }
    let mut found = Vec::new();
    for (modules, listed_users) in listed {
        let mut audits = BTreeMap::new();
        let mut error = snapshot.check_servable(&modules).err();
        for Erased { attribute, .. } in if error.is_none() { &modules[..] } else { &[] } {
            audits
                .extend(read.newest_audit(&set_of(&modules), attribute).await?.map(|audit| (attribute.clone(), audit)));
        }
        if audits.is_empty() {
            error.get_or_insert(
                Code::NotFound.because("this set has no audit yet; POST /v1/audits makes one, given enough labels"),
            );
        }
        found.push(InUse { everyone: everyone.as_ref() == Some(&modules), modules, listed_users, audits, error });
    }
    Ok(found)
}
