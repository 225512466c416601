//! Recommenders. Every one is user vectors, item vectors and a scorer.
//!
//! To add one, implement [`training::Network`] in a file of its own and name it in [`ModelKind`].

mod adversary;
mod batch;
#[cfg(test)]
mod contract;
mod dmf;
mod enmf;
mod fold_in;
mod graph;
mod head;
mod index;
mod kernel;
mod lightgcn;
mod mf;
mod model;
mod multvae;
mod ncf;
mod pairs;
mod schedule;
mod scorer;
mod script;
mod shortlist;
mod training;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dataset::Histories;
use crate::numeric::{Draws, Parameters};
pub use adversary::Opposition;
pub use model::Model;
pub use scorer::{Rule, Scorer};
pub use script::Script;
use training::Network;
pub use training::{Extras, Trained, TrainingReport, train};

/// The width of a trained vector.
const WIDTH: i64 = 32;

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
    ToSchema,
    clap::ValueEnum,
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

impl ModelKind {
    fn network(self, train: &Histories, parameters: &mut Parameters, draws: &mut Draws) -> Box<dyn Network> {
        match self {
            Self::Mf => Box::new(mf::Mf::new(train, parameters, draws)),
            Self::Ncf => Box::new(ncf::Ncf::new(train, parameters, draws)),
            Self::Dmf => Box::new(dmf::Dmf::new(train, parameters, draws)),
            Self::Enmf => Box::new(enmf::Enmf::new(train, parameters, draws)),
            Self::Multvae => Box::new(multvae::MultVae::new(train, parameters, draws)),
            Self::Lightgcn => Box::new(lightgcn::LightGcn::new(train, parameters, draws)),
        }
    }
}
