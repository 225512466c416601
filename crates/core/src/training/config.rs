use serde::{Deserialize, Serialize};

use super::privacy::Privacy;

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
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ModelKind {
    /// Matrix factorisation, trained with BPR.
    #[default]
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

/// How a model is trained.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ModelConfig {
    pub model: ModelKind,
    /// It has no say in the noise of `privacy`.
    pub seed: u64,
    pub privacy: Option<Privacy>,
}
