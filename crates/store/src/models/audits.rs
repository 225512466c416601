//! Every audit but a module's own: the first of a set of modules, and those that were repeated on later data.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::audit::Audit;
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::erasers::ModuleSet;
use super::modules::ModuleRecord;
use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::{ReadTransaction, State};
use crate::db::write::WriteTransaction;

/// One attribute's audit, under one module or several.
#[derive(Clone, Debug)]
pub struct AuditRecord {
    pub number: i64,
    pub model_version: i64,
    pub modules: ModuleSet,
    pub attribute: AttributeName,
    /// The revision whose data was audited.
    pub revision: i64,
    pub audit: Audit,
    pub created_at: DateTime<Utc>,
}

/// By set and attribute.
#[derive(Default)]
pub struct NewestAudits(pub BTreeMap<ModuleSet, BTreeMap<AttributeName, AuditRecord>>);

impl NewestAudits {
    /// The newest that has replaced a module's own audit, if any has.
    pub fn later_than_own(&self, module: &ModuleRecord) -> Option<&AuditRecord> {
        self.0.get(&ModuleSet(vec![module.version]))?.get(&module.attribute)
    }

    /// The last word on one module alone.
    pub fn of_module<'a>(&'a self, module: &'a ModuleRecord) -> &'a Audit {
        self.later_than_own(module).map_or(&module.audit, |record| &record.audit)
    }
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
    /// The repeated audits.
    pub async fn audits(&mut self, attribute: Option<&AttributeName>, window: Window) -> Result<Page<AuditRecord>> {
        let text = "SELECT * FROM audits WHERE repeated = 1 AND attribute = COALESCE($1, attribute)";
        self.page(sql!(window.over(text, "number"), attribute.map(AttributeName::as_str)), window, record).await
    }

    /// The newest audit of each set of a model's modules, for each of its attributes.
    pub async fn newest_audits(&mut self, model_version: i64) -> Result<NewestAudits> {
        let text = "SELECT * FROM audits WHERE number IN
            (SELECT MAX(number) FROM audits WHERE model_version = $1 GROUP BY modules, attribute)";
        let mut newest = NewestAudits::default();
        for record in self.all(sql!(text, model_version), record).await? {
            newest.0.entry(record.modules.clone()).or_default().insert(record.attribute.clone(), record);
        }
        Ok(newest)
    }

    /// The last word on one attribute under the eraser of `set`.
    pub async fn newest_audit(&mut self, set: &ModuleSet, attribute: &AttributeName) -> Result<Option<Audit>> {
        let text = "SELECT audit FROM audits WHERE modules = $1 AND attribute = $2 ORDER BY number DESC LIMIT 1";
        match (self.first(sql!(text, set.key(), attribute.as_str()), |row| row.json("audit")).await?, &set.0[..]) {
            (None, &[version]) => Ok(Some(self.module(version).await?.audit)),
            (found, _) => Ok(found),
        }
    }

    /// The revision at which a module first became current, which is that of its own audit or soon after.
    pub async fn first_activation(&mut self, module_version: i64) -> Result<i64> {
        let text =
            "SELECT COALESCE(MIN(revision), 0) FROM events WHERE kind = 'module_activated' AND module_version = $1";
        self.one(sql!(text, module_version)).await?.field(0)
    }
}

impl WriteTransaction {
    /// Stores one audit for each attribute of `modules`. `audited` is the state that was read for them.
    pub async fn add_audits(
        &mut self,
        audited: State,
        modules: &ModuleSet,
        audits: &BTreeMap<AttributeName, Audit>,
        is_repeated: bool,
    ) -> Result<()> {
        for (attribute, audit) in audits {
            let number = self.next("audits").await?;
            let query = sql!(
                "INSERT INTO audits VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
                number,
                audited.model_version,
                modules.key(),
                attribute.as_str(),
                audited.revision,
                json(audit),
                self.now,
                i64::from(is_repeated),
                self.revision,
            );
            self.run(query).await?;
        }
        if !audits.is_empty() {
            let detail = Some(modules.to_string());
            self.log(
                EventKind::AuditStored,
                Subject { model_version: audited.model_version, detail, ..Subject::default() },
            );
        }
        Ok(())
    }
}
