//! Recommenders. Every one is user vectors, item vectors and a scorer.
//!
//! To add one, implement [`training::Network`] in a file of its own and name it in [`ModelKind`].

#[cfg(test)]
mod contract;
mod lightgcn;
mod mf;
mod model;
mod pairs;
mod training;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dataset::Histories;
use crate::numeric::{Draws, Parameters};
pub use model::Model;
use training::Network;
pub use training::{TrainingReport, train};

/// The width of a trained vector.
const WIDTH: i64 = 32;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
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
}

impl ModelKind {
    fn network<'a>(
        self,
        train: &'a Histories,
        parameters: &mut Parameters,
        draws: &mut Draws,
    ) -> Box<dyn Network + 'a> {
        match self {
            Self::Mf => Box::new(mf::Mf::new(train, parameters, draws)),
            Self::Lightgcn => Box::new(lightgcn::LightGcn::new(train, parameters, draws)),
        }
    }
}
