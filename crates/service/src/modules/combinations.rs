//! Audits of several modules together.
//!
//! Six attributes make 63 sets, of which few are ever used. So a set is audited when it comes into
//! use, and the result is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::audit::Audit;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::Stack;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Cohorts};
use recuse_store::{ActiveModules, Actor, Combination, ReadTransaction, State, Store};

use super::sample::Sample;
use crate::compute::on_compute_thread;
use crate::serving::Coverage;

/// For each of the combination's attributes, the newest audit of all its modules together. A first one is made if need be.
pub async fn audit_combination(
    store: &Store,
    combination: &Combination,
    progress: &Progress,
) -> Result<BTreeMap<AttributeName, Audit>> {
    let mut read = store.read().await?;
    let first = read.module(combination.0[0]).await?;
    let mut newest = read.newest_audits(first.model_version).await?;
    if combination.0.len() == 1 {
        return Ok(BTreeMap::from([(first.attribute.clone(), newest.of_module(&first).clone())]));
    } else if let Some(records) = newest.0.remove(combination) {
        return Ok(records.into_iter().map(|(attribute, record)| (attribute, record.audit)).collect());
    }

    let audited = State { model_version: Some(first.model_version), ..read.state().await? };
    let audits = measure(read, combination, progress).await?;
    let mut write = store.write(&Actor::service()).await?;
    if !write.newest_audits(first.model_version).await?.0.contains_key(combination) {
        write.add_audits(audited, combination, &audits, false).await?;
    }
    write.commit().await?;
    Ok(audits)
}

/// Audits a combination on the data that `read` sees. An attribute that has lost its labels gets no audit.
pub async fn measure(
    mut read: ReadTransaction,
    combination: &Combination,
    progress: &Progress,
) -> Result<BTreeMap<AttributeName, Audit>> {
    let mut modules = Vec::new();
    for &version in &combination.0 {
        modules.push(read.module(version).await?);
    }
    let attributes = modules.iter().map(|module| module.attribute.clone()).collect_vec();
    let sample = Sample::read(&mut read, modules[0].model_version, &attributes).await?;
    let dim = sample.model.dim();
    let mut erasers = Vec::new();
    let mut classes = Vec::new();
    for module in modules {
        erasers.push(Arc::new(read.load_eraser(module.version, dim).await?));
        match sample.classes(&mut read, &module.attribute).await {
            Err(error) if error.code == Code::TooFewLabels => {}
            found => classes.push((module.attribute, found?)),
        }
    }
    let stack = Stack::new(erasers, read.load_joint(combination, dim).await?);

    drop(read);

    let progress = progress.clone();
    on_compute_thread(move || {
        let labelled = classes.iter().map(|(name, classes)| (name, classes)).collect_vec();
        audit_stack(&sample, &labelled, &stack, &progress)
    })
    .await
}

pub fn audit_stack(
    sample: &Sample,
    attributes: &[(&AttributeName, &Classes)],
    stack: &Stack,
    progress: &Progress,
) -> Result<BTreeMap<AttributeName, Audit>> {
    let audit = |&(name, classes): &(&AttributeName, &Classes)| {
        let cohorts = &Cohorts::of(&sample.vectors(), &[classes], &sample.model.holdout);
        let auditor = Auditor { cohorts, classes, ranking: Some(sample.model.ranking(&sample.histories)) };
        Ok((name.clone(), auditor.audit(stack, &sample.items, progress)?))
    };
    attributes.iter().map(audit).collect()
}

/// Follows the coverage, to find the combinations that come into use without a build: by a request
/// on a module that is there already, by a withdrawal, or by a rollback.
#[derive(Default)]
pub struct CombinationsInUse {
    state: State,
    coverage: Coverage,
}

impl CombinationsInUse {
    /// All that someone is served through now.
    pub async fn all(read: &mut ReadTransaction) -> Result<BTreeSet<Combination>> {
        let mut fresh = Self::default();
        fresh.coverage.catch_up(read, 0).await?;
        Ok(fresh.in_use(&read.active_modules().await?).collect())
    }

    fn in_use(&self, active_modules: &ActiveModules) -> impl Iterator<Item = Combination> {
        let versions = |names: BTreeSet<&AttributeName>| {
            Combination(names.into_iter().filter_map(|name| Some(active_modules.modules.get(name)?.version)).collect())
        };
        self.coverage.combinations().into_iter().map(versions).filter(|combination| !combination.0.is_empty())
    }
    /// The combinations in use that lack an audit. Empty if coverage and modules are as at the last call.
    pub async fn newly_unaudited(&mut self, read: &mut ReadTransaction) -> Result<BTreeSet<Combination>> {
        let state = read.state().await?;
        let parts = |state: State| (state.coverage_revision, state.modules_revision);
        if parts(state) == parts(self.state) {
            return Ok(BTreeSet::new());
        }
        if !read.has_passed(self.state).await? {
            *self = Self::default();
        }
        self.coverage.catch_up(read, self.state.revision).await?;
        self.state = state;
        self.unaudited(read).await
    }

    async fn unaudited(&self, read: &mut ReadTransaction) -> Result<BTreeSet<Combination>> {
        let active_modules = read.active_modules().await?;
        let in_force = active_modules.in_force().map(|module| module.version).collect_vec();
        let audited = read.newest_audits(active_modules.model_version.unwrap_or_default()).await?.0;
        let open: BTreeSet<_> = Combination::all_among(&in_force).filter(|one| !audited.contains_key(one)).collect();
        if open.is_empty() {
            return Ok(open);
        }

        Ok(self.in_use(&active_modules).filter(|used| open.contains(used)).collect())
    }
}
