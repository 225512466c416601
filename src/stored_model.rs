use recuse_core::error::{Code, Result};
use recuse_models::Model;
use recuse_store::ReadTransaction;

/// Without the vectors of deleted users, so that no later fit or audit uses them.
pub async fn load_model(read: &mut ReadTransaction, version: i64) -> Result<Model> {
    let blob = read.model_blob(version).await?;
    let deletions = read.deletions_since(0).await?;
    let load = move || {
        let weights = blob.decode()?;
        drop(blob);
        let mut model = Model::load(weights)?;
        deletions.iter().for_each(|deletion| model.users.remove(deletion.key));
        Ok(model)
    };
    let failed = |_| Code::Corrupt.because(format!("libtorch cannot load model {version}"));
    tokio::task::spawn_blocking(load).await.map_err(failed)?
}
