//! The sets of modules that users are really served through.

use std::collections::BTreeMap;

use recuse_core::audit::Audit;
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_store::Store;

use crate::modules::audit_combination;
use crate::serving::{Snapshot, combination_of};

pub struct InUse {
    pub modules: Vec<Erased>,
    /// Whether the combination applies to every user whom no request lists.
    pub everyone: bool,
    /// How many listed users the combination applies to.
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
        let audits = async {
            snapshot.check_servable(&modules)?;
            audit_combination(store, &combination_of(&modules), &Progress::default()).await
        };
        let (audits, error) = match audits.await {
            Ok(audits) => (audits, None),
            Err(error) if error.code == Code::Unavailable => return Err(error),
            Err(error) => (BTreeMap::new(), Some(error)),
        };
        found.push(InUse { everyone: everyone.as_ref() == Some(&modules), modules, listed_users, audits, error });
    }
    Ok(found)
}
