//! Audits of several modules together.
//!
//! Six attributes make 63 sets, of which few are ever used. So a set is audited when it is first
//! asked for, and the result is kept beside its guard, which never changes.

use std::collections::BTreeMap;
use std::sync::Arc;

use recuse_core::audit::Audit;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Cohorts};
use recuse_store::{Actor, Combination, Store};

use super::compute::on_compute_thread;
use super::plan::load_classes;
use crate::stored_model::load_model;

/// For each of the combination's attributes, the audit of all its modules and their guard together.
pub async fn audit_combination(store: &Store, combination: &Combination) -> Result<BTreeMap<AttributeName, Audit>> {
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

    let model = load_model(&mut read, modules[0].model_version).await?;
    let mut erasers = Vec::new();
    let mut classes = BTreeMap::new();
    for module in modules {
        erasers.push(Arc::new(read.load_eraser(module.version, model.dim()).await?));
        classes.insert(module.attribute.clone(), load_classes(&mut read, &model, &module.attribute).await?);
    }
    let stack = Stack::new(erasers, read.load_guard(combination, model.dim()).await?);
    let histories = read.histories().await?;
    drop(read);

    let audit = move |(name, classes): (AttributeName, Classes)| {
        let cohorts = &Cohorts::of(&model.users, &[&classes]);
        let auditor = Auditor { cohorts, classes: &classes, ranking: Some(model.ranking(&histories)) };
        Ok((name, auditor.audit(&stack, &Progress::default())?))
    };
    let audits = on_compute_thread(move || classes.into_iter().map(audit).collect()).await?;

    let mut write = store.write(&Actor("report".into())).await?;
    write.keep_joint_audits(combination, &audits).await?;
    write.commit().await?;
    Ok(audits)
}
