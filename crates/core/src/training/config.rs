use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::privacy::Privacy;
use crate::error::{Code, Error, Result};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::Display,
    strum::EnumString,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelKind {
    /// Decaying sums of the history's item vectors, through a small network. It follows each click.
    #[default]
    Recency,
    /// SASRec: self-attention over the newest items. It follows each click too, and is slower.
    Sasrec,
    /// The sum of the history's item vectors from a normalised SVD, for data whose order tells nothing. It follows each click too.
    Elsa,
    /// Matrix factorisation, trained with BPR.
    Mf,
    /// Matrix factorisation smoothed over the interaction graph.
    Lightgcn,
    /// NeuMF: a weighted dot product plus a neural network.
    Ncf,
    /// Deep matrix factorisation: two towers over the interaction matrix.
    Dmf,
    /// Matrix factorisation on every cell of the interaction matrix, without sampling.
    Enmf,
    /// A variational autoencoder of the history.
    Multvae,
}

impl ModelKind {
    /// Whether it makes a user's vector from their current history, rather than keeping one.
    pub fn follows_history(self) -> bool {
        matches!(self, Self::Recency | Self::Sasrec | Self::Elsa)
    }
}

/// How many values a vector has, from 2 to 1,024.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = u32))]
#[serde(try_from = "u64")]
pub struct Dimensions(u16);

impl TryFrom<u64> for Dimensions {
    type Error = Error;

    fn try_from(value: u64) -> Result<Self> {
        match value {
            2..=1024 => Ok(Self(value as u16)),
            _ => Err(Code::InvalidField.because(format!("dimensions must be from 2 to 1024, not {value}"))),
        }
    }
}

impl std::str::FromStr for Dimensions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<u64>().map_err(|_| Code::InvalidField.because("dimensions must be a whole number"))?.try_into()
    }
}

/// Training on more would take over a quarter of an hour on one core.
const DEFAULT_MAX_INTERACTIONS: u32 = 10_000_000;

/// How a model is trained.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ModelConfig {
    pub model: ModelKind,
    /// It has no say in the noise of `privacy`.
    pub seed: u64,
    pub privacy: Option<Privacy>,
    /// `None` is the model's own default.
    pub dimensions: Option<Dimensions>,
    /// Nobody named a model, so each training chooses one by the data. Until then `model` is the usual one.
    #[serde(default)]
    pub chooses_model: bool,
    /// A training of stored format 3 put its own choice into `dimensions`.
    #[serde(default)]
    pub chose_dimensions: bool,
    /// For a model that follows the history: the size of the sample that it is trained on. `None` is the default.
    #[serde(default)]
    pub max_interactions: Option<NonZeroU32>,
}

impl ModelConfig {
    /// Without a `model` the training chooses one, or with `privacy`, `mf`.
    pub fn new(
        model: Option<ModelKind>,
        seed: u64,
        dimensions: Option<Dimensions>,
        privacy: Option<Privacy>,
    ) -> Result<Self> {
        let chooses_model = model.is_none() && privacy.is_none();
        let model = model.unwrap_or(if privacy.is_some() { ModelKind::Mf } else { ModelKind::default() });
        let config = Self { model, seed, privacy, dimensions, chooses_model, ..Self::default() };
        if privacy.is_some() && model.follows_history() {
            return Err(Code::InvalidField.because(format!(
                "`{model}` makes each vector from the user's true history, so randomised feedback in its training \
                 would protect nobody; choose a model that keeps its vectors, such as `mf`"
            )));
        }
        if model == ModelKind::Ncf && config.dim().is_some_and(|dim| !dim.is_multiple_of(2)) {
            return Err(
                Code::InvalidField.because("a vector of `ncf` has two equal halves, so dimensions must be even")
            );
        }
        Ok(config)
    }

    /// Trains on a sample of the users who together have this many interactions.
    pub fn sampling(self, max_interactions: Option<NonZeroU32>) -> Result<Self> {
        if max_interactions.is_some() && !self.model.follows_history() {
            return Err(Code::InvalidField.because(format!(
                "`{}` stores a vector for each user, so it cannot be trained on a sample of them",
                self.model
            )));
        }
        Ok(Self { max_interactions, ..self })
    }

    /// How many interactions a training reads. `None` is all, since the model needs every user.
    pub fn sample_size(self) -> Option<usize> {
        let size = self.max_interactions.map_or(DEFAULT_MAX_INTERACTIONS, NonZeroU32::get);
        self.model.follows_history().then_some(size as usize)
    }

    pub fn plain(model: ModelKind, seed: u64) -> Self {
        Self { model, seed, ..Self::default() }
    }

    /// The settings for the next training: what this one chose is open again.
    pub fn as_asked(self) -> Self {
        Self { dimensions: self.dimensions.filter(|_| !self.chose_dimensions), chose_dimensions: false, ..self }
    }

    /// `None` if the training chooses it by the data. The older models' default is that of their sources; `ncf` has two
    /// tables of it.
    pub fn dim(self) -> Option<usize> {
        match (self.dimensions, self.model) {
            (Some(Dimensions(given)), _) => Some(given.into()),
            (None, ModelKind::Recency | ModelKind::Elsa) => None,
            (None, ModelKind::Sasrec | ModelKind::Ncf) => Some(64),
            (None, _) => Some(32),
        }
    }
}
