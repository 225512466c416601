use recuse_core::blob::{Blob, sha256};
use recuse_core::dataset::UserVectors;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, UNUSABLE, first_unusable, pack_floats};
use recuse_core::training::{ModelConfig, TrainingReport};
use recuse_models::Model;
use recuse_store::{Horizon, NewModel, ReadTransaction};

/// Serialises a model and checks that it loads again. The user vectors are split off, to be stored a row each.
pub fn for_storage(
    mut model: Model,
    config: Option<ModelConfig>,
    report: TrainingReport,
    horizon: Horizon,
) -> Result<NewModel> {
    let none = UserVectors::new(Matrix::zeros(0, model.dim()));
    let users = std::mem::replace(&mut model.users, none);
    let values = users.matrix().values();
    if first_unusable(values).is_some() {
        return Err(Code::Corrupt.because(format!("a value of the user vectors {UNUSABLE}")));
    }

    // Include a hash of the user vectors, so that the model's checksum covers them too.
    let mut weights = model.save();
    weights.put_bytes("users.sha256", sha256(&pack_floats(values)).into());
    let blob = Blob::encode(&weights);
    Model::load(blob.decode()?)?;
    Ok(NewModel { config, report, blob, users, samples: model.samples, horizon })
}

/// Loads a model's item side and its encoder. Its user vectors are read apart, for the users who are needed.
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

/// Refuses a caller's vector unless it was made for the active model.
pub fn check_model(sent: i64, active: Option<i64>) -> Result<()> {
    match active {
        Some(active) if active == sent => Ok(()),
        Some(active) => {
            Err(Code::WrongModel.because(format!("the vector is for model {sent}, and model {active} is active")))
        }
        None => Err(Code::NoModel.because("no model is active; run `recuse train` first")),
    }
}
