use chrono::{DateTime, Utc};
use recuse_core::audit::Audit;
use recuse_core::error::Result;
use recuse_store::{ModuleRecord, ReadTransaction};

/// The last word on a module in force: its own audit, or a later one.
pub struct NewestAudit {
    pub module: ModuleRecord,
    pub audit: Audit,
    pub at: DateTime<Utc>,
    /// Whether the data has changed since.
    pub is_outdated: bool,
}

pub async fn newest_audits(read: &mut ReadTransaction) -> Result<Vec<NewestAudit>> {
    let state = read.state().await?;
    let Some(model_version) = state.model_version else { return Ok(Vec::new()) };
    let repeated = read.newest_audits(model_version).await?;
    let mut newest = Vec::new();
    for module in read.active_modules().await?.in_force() {
        let (audit, at, revision) = match repeated.later_than_own(module) {
            Some(record) => (record.audit.clone(), record.created_at, record.revision),
            None => (module.audit.clone(), module.created_at, read.first_activation(module.version).await?),
        };
        newest.push(NewestAudit { module: module.clone(), audit, at, is_outdated: state.data_revision > revision });
    }
    Ok(newest)
}
