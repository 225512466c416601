//! Runs a study's parts side by side, and keeps each finished part so that a second run resumes.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use recuse_compute::threads;
use recuse_core::blob::{Blob, sha256};
use recuse_core::dataset::{Classes, Histories, Split};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_core::training::{ModelConfig, ModelKind};
use recuse_erasure::Cohort;
use recuse_formats::write_atomically;
use recuse_models::{Model, Trained, TrainingOptions};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Runner {
    checkpoints: Option<PathBuf>,
    /// Identifies the data and the binary, so that nothing is resumed from another's results.
    context: String,
    pub progress: Progress,
}

/// A base model, and how long it took to train.
pub struct BaseModel {
    pub kind: ModelKind,
    pub seed: u64,
    pub model: Model,
    pub seconds: f64,
}

impl Runner {
    /// Without a folder nothing is kept.
    pub fn new(folder: Option<&Path>, data: &Histories, progress: Progress) -> Result<Self> {
        let checkpoints = folder.map(|folder| folder.join("checkpoints"));
        if let Some(folder) = &checkpoints {
            std::fs::create_dir_all(folder).map_err(|cause| Error::file(folder, cause))?;
        }
        let binary = std::env::current_exe().and_then(std::fs::read);
        let binary =
            binary.map_err(|cause| Code::Internal.because(format!("cannot read this program's file: {cause}")))?;
        let lengths = data.iter().map(|(_, items)| items.len() as u32);
        let numbers: Vec<u32> = lengths.chain(data.iter().flat_map(|(_, items)| items).map(|item| item.0)).collect();
        Ok(Self { checkpoints, context: sha256(&binary) + &sha256(bytemuck::cast_slice(&numbers)), progress })
    }

    /// Runs `work` on each part, each on one core of its own, so that their times can be compared.
    pub fn each<P: Sync, T: Send>(
        &self,
        title: &str,
        parts: &[P],
        work: impl Fn(&P) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let next = AtomicUsize::new(0);
        let bar = self.progress.bar(title, parts.len());
        let take_parts = || {
            let mut done = Vec::new();
            for place in
                std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&place| place < parts.len())
            {
                done.push((place, work(&parts[place]).inspect_err(|_| self.progress.cancel())?));
                bar.inc(1);
            }
            Ok(done)
        };
        let mut lanes: Vec<Result<Vec<(usize, T)>>> = threads::on_each_core(take_parts);
        // The lane that failed cancelled the others, and its error is the one to show.
        lanes.sort_by_key(|lane| lane.as_ref().is_err_and(|error| error.code == Code::Cancelled));
        let mut done: Vec<_> = lanes.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        done.sort_by_key(|&(place, _)| place);
        Ok(done.into_iter().map(|(_, outcome)| outcome).collect())
    }

    /// Where the part with this key is kept.
    fn path(&self, key: &impl Serialize, extension: &str) -> Option<PathBuf> {
        let name = sha256(&serde_json::to_vec(&(&self.context, key)).expect("keys are plain data"));
        Some(self.checkpoints.as_ref()?.join(format!("{}.{extension}", &name[..24])))
    }

    /// What `work` gave for this key before, or else what it gives now.
    pub fn resume<T: Serialize + DeserializeOwned>(
        &self,
        key: &impl Serialize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self.path(key, "json").and_then(|path| read_json(&path)) {
            Some(kept) => Ok(kept),
            None => self.keep(key, work()?),
        }
    }

    pub fn keep<T: Serialize>(&self, key: &impl Serialize, outcome: T) -> Result<T> {
        self.path(key, "json").map_or(Ok(()), |path| write_json(&path, &outcome)).map(|()| outcome)
    }

    /// `protocol` tells apart the ways of splitting the same data.
    pub fn base_model(&self, protocol: &str, kind: ModelKind, seed: u64, split: &Split) -> Result<BaseModel> {
        let key = (protocol, kind, seed);
        let paths = self.path(&key, "json").zip(self.path(&key, "safetensors"));
        let kept = paths.as_ref().and_then(|(facts, weights)| {
            let (checksum, seconds) = read_json(facts)?;
            Some((Model::load(Blob { bytes: std::fs::read(weights).ok()?, checksum }.decode().ok()?).ok()?, seconds))
        });
        if let Some((model, seconds)) = kept {
            return Ok(BaseModel { kind, seed, model, seconds });
        }
        let trained = train_table(kind, seed, split, TrainingOptions::default(), &self.progress)?;
        if let Some((facts, weights)) = paths {
            let blob = Blob::encode(&trained.model.save());
            write_atomically(&weights, &blob.bytes)?;
            write_json(&facts, &(blob.checksum, trained.report.seconds))?;
        }
        Ok(BaseModel { kind, seed, model: trained.model, seconds: trained.report.seconds })
    }
}

/// The studies edit and compare tables of users. So a model that follows the history gets one, of the
/// vectors just before the test items.
pub fn train_table(
    kind: ModelKind,
    seed: u64,
    split: &Split,
    options: TrainingOptions,
    progress: &Progress,
) -> Result<Trained> {
    let trained = recuse_models::train(ModelConfig::plain(kind, seed), split, options, progress)?;
    Ok(Trained { model: trained.model.with_user_table(&split.before_test()), ..trained })
}

/// What the service would fit a module on: the model's own vectors, and those that it folds in.
pub fn fit_cohort(model: &Model, train: &Histories, classes: &[&Classes]) -> Cohort {
    Cohort::for_fit(&model.clone().with_encoder(train, &[]).vectors(train), classes)
}

/// A checkpoint that cannot be read is simply made again.
fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, &serde_json::to_vec(value).expect("results are plain data"))
}
