//! The audits that were repeated after a module's own.

use chrono::{DateTime, Utc};
use recuse_core::audit::Audit;
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::modules::Combination;
use crate::db::columns::{Columns, json};
use crate::db::paging::{Page, Window};
use crate::db::transaction::{ReadTransaction, State};
use crate::db::write::WriteTransaction;

/// One attribute's audit, under one module or several.
#[derive(Clone, Debug)]
pub struct AuditRecord {
    pub number: i64,
    pub model_version: i64,
    pub modules: Combination,
    pub attribute: AttributeName,
    /// The revision whose data was audited.
    pub revision: i64,
    pub audit: Audit,
    pub created_at: DateTime<Utc>,
}

fn record(row: &AnyRow) -> Result<AuditRecord> {
    Ok(AuditRecord {
        number: row.field("number")?,
        model_version: row.field("model_version")?,
        modules: row.parsed("modules")?,
        attribute: row.parsed("attribute")?,
        revision: row.field("revision")?,
        audit: row.json("audit")?,
        created_at: row.time("created_at")?,
    })
}

impl ReadTransaction {
    pub async fn audits(&mut self, attribute: Option<&AttributeName>, window: Window) -> Result<Page<AuditRecord>> {
        let text = "SELECT * FROM audits WHERE attribute = COALESCE($1, attribute)";
        self.page(sql!(window.over(text, "number"), attribute.map(AttributeName::as_str)), window, record).await
    }

    /// The newest for each combination of a model's modules, and each of its attributes.
    pub async fn newest_audits(&mut self, model_version: i64) -> Result<Vec<AuditRecord>> {
        let text = "SELECT * FROM audits WHERE number IN
                    (SELECT MAX(number) FROM audits WHERE model_version = $1 GROUP BY modules, attribute)";
        self.all(sql!(text, model_version), record).await
    }

    /// The revision at which a module first became current, which is that of its own audit or soon after.
    pub async fn first_activation(&mut self, module_version: i64) -> Result<i64> {
        let text =
            "SELECT COALESCE(MIN(revision), 0) FROM events WHERE kind = 'module_activated' AND module_version = $1";
        self.one(sql!(text, module_version)).await?.field(0)
    }
}

impl WriteTransaction {
    /// `audited` is the state that was read for it.
    pub async fn add_audit(
        &mut self,
        audited: State,
        modules: &Combination,
        attribute: &AttributeName,
        audit: &Audit,
    ) -> Result<()> {
        let number = self.next("audits").await?;
        let query = sql!(
            "INSERT INTO audits VALUES ($1, $2, $3, $4, $5, $6, $7)",
            number,
            audited.model_version,
            modules.key(),
            attribute.as_str(),
            audited.revision,
            json(audit),
            self.now,
        );
        self.run(query).await.map(drop)
    }
}
