//! Loads the model that a snapshot is to serve. A large one loads in the background while the old one answers.

use recuse_core::error::{Code, Result};
use recuse_models::Model;
use recuse_store::{ReadTransaction, Store};
use tokio::task::JoinHandle;

use crate::stored_model::load_model;

/// A model up to this size loads in a few hundredths of a second, so answers wait for it.
const MAX_AWAITED_BYTES: i64 = 16 << 20;

/// Loads models for a snapshot. The default loader has no store, and never loads in the background.
#[derive(Default)]
pub struct ModelLoader {
    store: Option<Store>,
    /// The background load, with the version that it loads.
    loading: Option<(i64, JoinHandle<Result<Model>>)>,
}

impl ModelLoader {
    pub fn aside(store: Store) -> Self {
        Self { store: Some(store), loading: None }
    }

    /// Whether a background load is under way, or has ended and not been taken yet.
    pub fn has_load(&self) -> bool {
        self.loading.is_some()
    }

    pub fn is_at_work(&self) -> bool {
        self.loading.as_ref().is_some_and(|(_, task)| !task.is_finished())
    }

    /// Loads model `version`. Returns `None` while it loads in the background, which needs `another_answers`.
    pub async fn load(
        &mut self,
        read: &mut ReadTransaction,
        version: i64,
        another_answers: bool,
    ) -> Result<Option<Model>> {
        self.loading.take_if(|(loading, _)| *loading != version).inspect(|(_, task)| task.abort());
        if let Some((_, task)) = &mut self.loading {
            if !task.is_finished() {
                return Ok(None);
            }
            let outcome = task.await;
            self.loading = None;
            return outcome
                .map_err(|cause| Code::Internal.because(format!("the model did not load: {cause}")))?
                .map(Some);
        }

        match self.store.clone() {
            Some(store) if another_answers && read.model_bytes(version).await? > MAX_AWAITED_BYTES => {
                let load = async move { load_model(&mut store.read().await?, version).await };
                self.loading = Some((version, tokio::spawn(load)));
                Ok(None)
            }
            _ => load_model(read, version).await.map(Some),
        }
    }

    /// Aborts the background load, once the served model is the active one again.
    pub fn cancel(&mut self) {
        self.loading.take().inspect(|(_, task)| task.abort());
    }
}
