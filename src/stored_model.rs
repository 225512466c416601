use recuse_core::blob::{Blob, sha256};
use recuse_core::dataset::UserVectors;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Matrix;
use recuse_core::training::{ModelConfig, TrainingReport};
use recuse_models::Model;
use recuse_store::{NewModel, ReadTransaction};

/// Takes the users out, which are stored a row for each. What it returns is known to load.
pub fn for_storage(mut model: Model, config: Option<ModelConfig>, report: TrainingReport) -> Result<NewModel> {
    let none = UserVectors::new(Matrix::zeros(0, model.dim()));
    let users = std::mem::replace(&mut model.users, none);
    let values = users.matrix().values();
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Code::Corrupt.because("the user vectors hold values that are not finite"));
    }

    // So that the model's checksum stands for its users too.
    let mut weights = model.save();
    weights.put_bytes("users.sha256", sha256(bytemuck::cast_slice(values)).into());
    let blob = Blob::encode(&weights);
    Model::load(blob.decode()?)?;
    Ok(NewModel { config, report, blob, users, samples: model.samples })
}

/// It has no users, unless it is of stored format 1.
pub async fn load_model(read: &mut ReadTransaction, version: i64) -> Result<Model> {
    let blob = read.model_blob(version).await?;
    let load = move || {
        let weights = blob.decode()?;
        drop(blob);
        Model::load(weights)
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
