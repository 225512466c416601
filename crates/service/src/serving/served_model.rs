//! One model as it is served, with all that is worked out from it. A clone shares everything.

use std::sync::{Arc, OnceLock};

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::index::ExactIndex;
use recuse_models::Model;
use recuse_store::ReadTransaction;

use super::blends::Blends;
use super::catalogue::Catalogue;
use super::new_items::NewItems;

#[derive(Clone)]
pub struct ServedModel {
    pub version: i64,
    pub model: Arc<Model>,
    pub new_items: NewItems,
    pub blends: Arc<Blends>,
    /// For finding similar items. It is built when the first are asked for.
    pub likeness: Arc<OnceLock<ExactIndex>>,
}

/// What has happened to the catalogue between two snapshots.
pub struct CatalogueChanges {
    /// The stamp of the earlier snapshot.
    pub since: i64,
    /// The items that were edited. `None` if no data has changed at all.
    pub items: Option<Vec<ItemKey>>,
    pub has_new_trend: bool,
}

impl ServedModel {
    pub async fn new(read: &mut ReadTransaction, version: i64, model: Model, catalogue: &Catalogue) -> Result<Self> {
        let new_items = NewItems::of(read, (&model, version), catalogue).await?;
        Ok(Self { version, model: model.into(), new_items, blends: Arc::default(), likeness: Arc::default() })
    }

    pub async fn catch_up(
        &mut self,
        read: &mut ReadTransaction,
        catalogue: &Catalogue,
        changes: &CatalogueChanges,
    ) -> Result<()> {
        if let Some(items) = changes.items.clone() {
            self.new_items.catch_up(read, (&self.model, self.version), catalogue, (changes.since, items)).await?;
        }
        if changes.has_new_trend {
            self.blends = Arc::default();
        }
        Ok(())
    }
}
