//! Audits of several modules together.
//!
//! Six attributes make 63 sets, of which few are ever used. So a set is audited when it comes into
//! use, and the result is kept beside its guard, which never changes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::audit::Audit;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::Stack;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Cohorts};
use recuse_store::{Actor, Combination, ReadTransaction, State, Store};

use super::sample::Sample;
use crate::compute::on_compute_thread;
use crate::serving::Coverage;

/// For each of the combination's attributes, the audit of all its modules and their guard together.
/// An attribute that has lost its labels has none.
pub async fn audit_combination(
    store: &Store,
    combination: &Combination,
    progress: &Progress,
) -> Result<BTreeMap<AttributeName, Audit>> {
    let mut read = store.read().await?;
    let mut modules = Vec::new();
    for &version in &combination.0 {
        modules.push(read.module(version).await?);
    }
    if modules.len() < 2 {
        return Ok(modules.into_iter().map(|module| (module.attribute, module.audit)).collect());
    }
    if let Some(kept) = read.joint_audits(combination).await? {
        return Ok(kept);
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
    let audits = on_compute_thread(move || {
        let labelled = classes.iter().map(|(name, classes)| (name, classes)).collect_vec();
        audit_stack(&sample, &labelled, &stack, &progress)
    })
    .await?;

    let mut write = store.write(&Actor::nobody()).await?;
    write.keep_joint_audits(combination, &audits).await?;
    write.commit().await?;
    Ok(audits)
}

pub fn audit_stack(
    Sample { model, histories, .. }: &Sample,
    attributes: &[(&AttributeName, &Classes)],
    stack: &Stack,
    progress: &Progress,
) -> Result<BTreeMap<AttributeName, Audit>> {
    let audit = |&(name, classes): &(&AttributeName, &Classes)| {
        let cohorts = &Cohorts::of(&model.vectors(histories), &[classes], &model.holdout);
        let auditor = Auditor { cohorts, classes, ranking: Some(model.ranking(histories)) };
        Ok((name.clone(), auditor.audit(stack, progress)?))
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
        read.coverage_since(self.state.revision).await?.into_iter().for_each(|change| self.coverage.apply(change));
        self.state = state;
        self.unaudited(read).await
    }

    async fn unaudited(&self, read: &mut ReadTransaction) -> Result<BTreeSet<Combination>> {
        let active_modules = read.active_modules().await?;
        let in_force = active_modules.in_force().map(|module| module.version).collect_vec();
        let mut open: BTreeSet<_> = Combination::all_among(&in_force).collect();
        for (audited, _) in read.audited_combinations(&in_force).await? {
            open.remove(&audited);
        }
        if open.is_empty() {
            return Ok(open);
        }

        let versions = |names: BTreeSet<&AttributeName>| {
            Combination(names.into_iter().filter_map(|name| Some(active_modules.modules.get(name)?.version)).collect())
        };
        Ok(self.coverage.combinations().into_iter().map(versions).filter(|used| open.contains(used)).collect())
    }
}
