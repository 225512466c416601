//! What an operator has chosen for every process.

use recuse_core::error::Result;
use serde::{Deserialize, Serialize};

use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Fits and audits leave out the labels of the users whom a request lists for that attribute, or for all profiling.
    pub exclude_objectors_labels: bool,
}

impl ReadTransaction {
    pub async fn settings(&mut self) -> Result<Settings> {
        let found =
            self.first(sql!("SELECT value FROM settings WHERE name = 'operator'"), |row| row.json("value")).await?;
        Ok(found.unwrap_or_default())
    }
}

impl WriteTransaction {
    pub async fn put_settings(&mut self, settings: Settings) -> Result<()> {
        if self.settings().await? != settings {
            let text = "INSERT INTO settings VALUES ('operator', $1) ON CONFLICT (name) DO UPDATE SET value = $1";
            self.run(sql!(text, json(&settings))).await?;
            self.log(EventKind::SettingsChanged, Subject::in_words(json(&settings)));
        }
        Ok(())
    }
}
