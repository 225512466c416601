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

/// For a vector that a caller sends, which means nothing to another model than the one that made it.
pub fn check_model(sent: i64, active: Option<i64>) -> Result<()> {
    match active {
        Some(active) if active == sent => Ok(()),
        Some(active) => {
            Err(Code::WrongModel.because(format!("the vector is for model {sent}, and model {active} is active")))
        }
        None => Err(Code::NoModel.because("no model is active; run `recuse train` first")),
    }
}
