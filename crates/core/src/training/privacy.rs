//! The two ways to randomise feedback, and what each guarantees.

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::Display,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mechanism {
    /// The study's: swaps some positives for random items. It gives deniability, and is not epsilon-DP.
    #[default]
    Substitution,
    /// Flips every cell of the interaction matrix with the same probability. It is epsilon-DP for each interaction.
    RandomisedResponse,
}

/// A privacy budget, from 0.001 to 100. The lower it is, the more noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = f64))]
#[serde(try_from = "f64")]
pub struct Epsilon(f64);

impl TryFrom<f64> for Epsilon {
    type Error = Error;

    fn try_from(value: f64) -> Result<Self> {
        match (0.001..=100.0).contains(&value) {
            true => Ok(Self(value)),
            false => Err(Code::InvalidField.because(format!("epsilon must be from 0.001 to 100, not {value}"))),
        }
    }
}

impl From<Epsilon> for f64 {
    fn from(epsilon: Epsilon) -> Self {
        epsilon.0
    }
}

impl std::str::FromStr for Epsilon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<f64>().map_err(|_| Code::InvalidField.because("epsilon must be a number"))?.try_into()
    }
}

impl std::fmt::Display for Epsilon {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Privacy {
    pub mechanism: Mechanism,
    pub epsilon: Epsilon,
}

impl Privacy {
    /// `1 - p`, where `p = e^ε / (e^ε + 1)` is the probability that a positive is kept.
    pub fn flip_probability(self) -> f64 {
        (self.epsilon.0.exp() + 1.0).recip()
    }

    pub fn guarantee(self) -> String {
        let epsilon = self.epsilon;
        match self.mechanism {
            Mechanism::Substitution => format!(
                "Not {epsilon}-differentially private: for a user with n of M items, the likelihood ratio of one \
                 interaction is e^{epsilon} (M - n) / n. The mechanism randomised-response is."
            ),
            Mechanism::RandomisedResponse => {
                format!(
                    "The vectors are {epsilon}-differentially private for each interaction. Lists also depend on true histories."
                )
            }
        }
    }
}
