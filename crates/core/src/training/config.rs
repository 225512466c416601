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
    /// ELSA: the sum of the history's item vectors, for data whose order tells nothing. It follows each click too.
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

impl Dimensions {
    pub fn nearest(value: usize) -> Self {
        Self(value.clamp(2, 1024) as u16)
    }
}

impl std::str::FromStr for Dimensions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<u64>().map_err(|_| Code::InvalidField.because("dimensions must be a whole number"))?.try_into()
    }
}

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
    /// The training chose `dimensions` by the size of the catalogue.
    #[serde(default)]
    pub chose_dimensions: bool,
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
        let config = Self { model, seed, privacy, dimensions, chooses_model, chose_dimensions: false };
        if privacy.is_some() && model.follows_history() {
            return Err(Code::InvalidField.because(format!(
                "`{model}` makes each vector from the user's true history, so randomised feedback in its training \
                 would protect nobody; choose a model that keeps its vectors, such as `mf`"
            )));
        }
        if model == ModelKind::Ncf && !config.dim().is_multiple_of(2) {
            return Err(
                Code::InvalidField.because("a vector of `ncf` has two equal halves, so dimensions must be even")
            );
        }
        Ok(config)
    }

    pub fn plain(model: ModelKind, seed: u64) -> Self {
        Self { model, seed, ..Self::default() }
    }

    /// The settings for the next training: what this one chose is open again.
    pub fn as_asked(self) -> Self {
        Self { dimensions: self.dimensions.filter(|_| !self.chose_dimensions), chose_dimensions: false, ..self }
    }

    /// The older models' default is that of their sources; `ncf` has two tables of it.
    pub fn dim(self) -> usize {
        match (self.dimensions, self.model) {
            (Some(Dimensions(given)), _) => given.into(),
            (None, ModelKind::Recency | ModelKind::Sasrec | ModelKind::Ncf) => 64,
            (None, ModelKind::Elsa) => 256,
            (None, _) => 32,
        }
    }
}
