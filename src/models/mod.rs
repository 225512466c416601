//! Recommenders. Every one is user vectors, item vectors and a scorer.
//!
//! To add one, implement [`training::Network`] in a file of its own and name it in [`ModelKind`].

mod adversary;
#[cfg(test)]
mod contract;
mod dmf;
mod graph;
mod head;
mod lightgcn;
mod mf;
mod model;
mod ncf;
mod pairs;
mod schedule;
mod training;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dataset::Histories;
use crate::numeric::{Draws, Parameters};
pub use adversary::Opposition;
pub use model::Model;
use training::Network;
pub use training::{Extras, TrainingReport, train};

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
}

impl ModelKind {
    fn network(self, train: &Histories, parameters: &mut Parameters, draws: &mut Draws) -> Box<dyn Network> {
        match self {
            Self::Mf => Box::new(mf::Mf::new(train, parameters, draws)),
            Self::Ncf => Box::new(ncf::Ncf::new(train, parameters, draws)),
            Self::Dmf => Box::new(dmf::Dmf::new(train, parameters, draws)),
            Self::Lightgcn => Box::new(lightgcn::LightGcn::new(train, parameters, draws)),
        }
    }
}
