//! The erasers: one for each set of modules that has been in use. None is ever changed.

use itertools::Itertools;
use recuse_core::blob::Blob;
use recuse_core::erasure::Eraser;
use recuse_core::error::Result;
use serde::{Deserialize, Serialize};

use crate::db::columns::Columns;
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;
use crate::upgrade::eraser_of_joint;

/// The versions of some modules of one model, in the order of their attributes' names. It names their eraser.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ModuleSet(pub Vec<i64>);

impl ModuleSet {
    pub(crate) fn key(&self) -> String {
        self.0.iter().join(",")
    }
}

impl std::fmt::Display for ModuleSet {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "module {}", self.0.iter().join(" with "))
    }
}

impl std::str::FromStr for ModuleSet {
    type Err = std::num::ParseIntError;

    fn from_str(key: &str) -> Result<Self, Self::Err> {
        key.split(',').map(str::parse).try_collect().map(Self)
    }
}

impl ReadTransaction {
    /// The sets of a model's modules that have an eraser.
    pub async fn fitted_sets(&mut self, model_version: i64) -> Result<Vec<ModuleSet>> {
        self.all(sql!("SELECT modules FROM erasers WHERE model_version = $1", model_version), |row| {
            row.parsed("modules")
        })
        .await
    }

    pub async fn has_eraser(&mut self, set: &ModuleSet) -> Result<bool> {
        self.any(sql!("SELECT blob FROM erasers WHERE modules = $1", set.key())).await
    }

    pub async fn load_eraser(&mut self, set: &ModuleSet, dim: usize) -> Result<Eraser> {
        let weights = self.eraser_blob(set).await?.decode()?;
        if Eraser::is_in(&weights) {
            return Eraser::load(weights, dim);
        }
        let mut modules = Vec::new();
        for &version in &set.0 {
            modules.push(self.module_blob(version).await?.decode()?);
        }
        eraser_of_joint(weights, modules, dim)
    }

    /// Fails if the weights of a module do not match their checksums.
    pub async fn check_intact(&mut self, version: i64) -> Result<()> {
        self.eraser_blob(&ModuleSet(vec![version])).await?.decode()?;
        self.module_blob(version).await?.decode().map(drop)
    }

    async fn eraser_blob(&mut self, set: &ModuleSet) -> Result<Blob> {
        self.blob(
            sql!("SELECT blob, checksum FROM erasers WHERE modules = $1", set.key()),
            format!("the eraser of {set}"),
        )
        .await
    }

    async fn module_blob(&mut self, version: i64) -> Result<Blob> {
        self.blob(sql!("SELECT blob, checksum FROM modules WHERE version = $1", version), format!("module {version}"))
            .await
    }
}

impl WriteTransaction {
    /// Stores the eraser of two modules or more. That of one is stored with the module.
    pub async fn add_eraser(&mut self, set: &ModuleSet, model_version: i64, weights: &Blob) -> Result<()> {
        let blob = self.put_blob(weights).await?;
        self.insert_eraser(set, model_version, blob, &weights.checksum).await?;
        let subject = Subject { model_version: Some(model_version), ..Subject::in_words(set.to_string()) };
        self.log(EventKind::EraserStored, subject);
        Ok(())
    }

    pub(super) async fn insert_eraser(
        &mut self,
        set: &ModuleSet,
        model_version: i64,
        blob: i64,
        checksum: &str,
    ) -> Result<()> {
        let text = "INSERT INTO erasers VALUES ($1, $2, $3, $4, $5)";
        self.run(sql!(text, set.key(), model_version, blob, checksum, self.revision)).await.map(drop)
    }
}
