//! Module versions, and the active ones.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::audit::Audit;
use recuse_core::blob::Blob;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::ModuleConfig;
use recuse_core::error::{Code, Result};
use sqlx::any::AnyRow;

use super::erasers::ModuleSet;
use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;
use crate::upgrade::{module_config, stored_audit};

// With `attribute =`, PostgreSQL scans all the requests for a module that none of them uses.
macro_rules! select_modules {
    ($rest:literal) => {
        concat!(
            "SELECT modules.*, lineup.module_version AS seated,
                 (SELECT attribute FROM requests WHERE status = 'active' AND attribute >= lineup.attribute
                  ORDER BY attribute LIMIT 1) AS next_in_force
             FROM modules LEFT JOIN lineup ON lineup.module_version = modules.version ",
            $rest
        )
    };
}

#[derive(Clone, Debug)]
pub struct ModuleRecord {
    pub version: i64,
    pub attribute: AttributeName,
    /// The model that the module was fitted for. It erases nothing from any other.
    pub model_version: i64,
    pub config: ModuleConfig,
    /// Whether requests for its attribute use it.
    pub current: bool,
    /// Whether the module is current and a request for its attribute is active.
    pub in_force: bool,
    pub audit: Audit,
    /// The time that the fit took, without the audit.
    pub training_seconds: f64,
    /// SHA-256 of the stored weights.
    pub checksum: String,
    pub created_at: DateTime<Utc>,
}

pub struct NewModule<'a> {
    pub config: &'a ModuleConfig,
    pub audit: &'a Audit,
    pub seconds: f64,
    /// The weights of its eraser.
    pub blob: &'a Blob,
}

/// The active model, and each attribute's current module for it.
#[derive(Clone, Debug)]
pub struct ActiveModules {
    pub model_version: Option<i64>,
    pub modules: BTreeMap<AttributeName, ModuleRecord>,
}

impl ActiveModules {
    pub fn model(&self) -> Result<i64> {
        self.model_version.ok_or_else(|| Code::NoModel.because("no model is active; run `recuse train` first"))
    }

    pub fn versions(&self) -> impl Iterator<Item = i64> + Clone {
        self.modules.values().map(|module| module.version)
    }

    /// The current modules of these attributes. `None` if one has none.
    pub fn set_of<'a>(&self, attributes: impl IntoIterator<Item = &'a AttributeName>) -> Option<ModuleSet> {
        attributes.into_iter().map(|name| Some(self.modules.get(name)?.version)).collect::<Option<_>>().map(ModuleSet)
    }

    pub fn in_force(&self) -> impl Iterator<Item = &ModuleRecord> {
        self.modules.values().filter(|module| module.in_force)
    }
}

fn record(row: &AnyRow) -> Result<ModuleRecord> {
    Ok(ModuleRecord {
        version: row.field("version")?,
        attribute: row.parsed("attribute")?,
        model_version: row.field("model_version")?,
        config: module_config(row)?,
        current: row.field::<Option<i64>>("seated")?.is_some(),
        in_force: row.field::<Option<&str>>("next_in_force")? == Some(row.field("attribute")?),
        audit: stored_audit(row)?.ok_or_else(|| Code::Corrupt.because("a module has no audit"))?,
        training_seconds: row.field("seconds")?,
        checksum: row.field("checksum")?,
        created_at: row.time("created_at")?,
    })
}

impl ReadTransaction {
    pub async fn modules(&mut self, attribute: Option<&AttributeName>, window: Window) -> Result<Page<ModuleRecord>> {
        let text = select_modules!("WHERE modules.attribute = COALESCE($1, modules.attribute)");
        self.page(sql!(window.over(text, "version"), attribute.map(AttributeName::as_str)), window, record).await
    }

    pub async fn module(&mut self, version: i64) -> Result<ModuleRecord> {
        let found = self.first(sql!(select_modules!("WHERE version = $1"), version), record).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no module version {version}")))
    }

    pub async fn active_modules(&mut self) -> Result<ActiveModules> {
        let modules = self.all(sql!(select_modules!("WHERE lineup.module_version IS NOT NULL")), record).await?;
        Ok(ActiveModules {
            model_version: self.state().await?.model_version,
            modules: modules.into_iter().map(|module| (module.attribute.clone(), module)).collect(),
        })
    }

    /// For each attribute, the module of this model that was current last, or was last fitted for a rollout.
    pub async fn last_modules_of(&mut self, model_version: i64) -> Result<Vec<ModuleRecord>> {
        let text = select_modules!(
            "WHERE version IN (SELECT module_version FROM events WHERE number IN
                (SELECT MAX(number) FROM events WHERE kind IN ('module_activated', 'module_stored')
                    AND model_version = $1 GROUP BY attribute))"
        );
        self.all(sql!(text, model_version), record).await
    }
}

impl WriteTransaction {
    pub async fn add_module(
        &mut self,
        attribute: &AttributeName,
        model_version: i64,
        module: NewModule<'_>,
    ) -> Result<i64> {
        let version = self.next("modules").await?;
        let blob = self.put_blob(module.blob).await?;
        let query = sql!(
            "INSERT INTO modules VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            version,
            attribute.as_str(),
            model_version,
            json(&module.config),
            json(&module.audit),
            module.seconds,
            blob,
            &module.blob.checksum,
            self.now,
        );
        self.run(query).await?;
        self.insert_eraser(&ModuleSet(vec![version]), model_version, blob, &module.blob.checksum).await?;
        Ok(version)
    }

    /// Logs a new module that does not become current, since it is for the model of a rollout.
    pub fn log_stored_module(&mut self, attribute: &AttributeName, module_version: i64, model_version: i64) {
        let subject = Subject {
            attribute: Some(attribute.clone()),
            module_version: Some(module_version),
            model_version: Some(model_version),
            ..Subject::default()
        };
        self.log(EventKind::ModuleStored, subject);
    }

    /// Makes these the current modules, and moves the active requests on to them.
    pub async fn set_active_modules(&mut self, modules: &BTreeMap<AttributeName, i64>) -> Result<()> {
        let before = self.active_modules().await?;
        self.run(sql!("DELETE FROM lineup")).await?;
        for (attribute, &version) in modules {
            self.run(sql!("INSERT INTO lineup VALUES ($1, $2)", attribute.as_str(), version)).await?;
            if !before.versions().contains(&version) {
                let text = "UPDATE requests SET module_version = $2 WHERE status = 'active' AND attribute = $1";
                self.run(sql!(text, attribute.as_str(), version)).await?;
                let subject = Subject {
                    attribute: Some(attribute.clone()),
                    module_version: Some(version),
                    model_version: before.model_version,
                    ..Subject::default()
                };
                self.log(EventKind::ModuleActivated, subject);
            }
        }
        self.serve(before.model_version).await
    }
}
