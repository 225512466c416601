use serde::{Deserialize, Serialize};

use crate::dataset::{AttributeName, UserDigest};
use crate::numeric::mix;

/// What the treated people get.
#[derive(Clone, Debug, PartialEq)]
pub enum Treatment {
    /// Another stored model, by its version.
    Model(i64),
    /// One more erased attribute.
    Erasure(AttributeName),
}

impl Treatment {
    pub fn model_version(&self) -> Option<i64> {
        if let Self::Model(version) = self { Some(*version) } else { None }
    }

    pub fn attribute(&self) -> Option<&AttributeName> {
        if let Self::Erasure(attribute) = self { Some(attribute) } else { None }
    }
}

impl std::fmt::Display for Treatment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Model(version) => write!(formatter, "model {version}"),
            Self::Erasure(attribute) => write!(formatter, "{attribute} erased"),
        }
    }
}

/// The share of the people who are treated: over 0 and under 1, so that both arms have some.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = f64))]
#[serde(try_from = "f64")]
pub struct Share(f64);

impl Share {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl TryFrom<f64> for Share {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let is_proper = 0.0 < value && value < 1.0;
        is_proper
            .then_some(Self(value))
            .ok_or_else(|| format!("expected a share over 0 and under 1, such as 0.1, not {value}"))
    }
}

/// Who is treated. Each rollout has a salt of its own, so that it is not always the same people.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Assignment {
    pub share: Share,
    pub salt: u64,
}

impl Assignment {
    /// `person` is the digest that stands for all their ids.
    pub fn treats(self, person: UserDigest) -> bool {
        let hash = person.words().into_iter().fold(self.salt, mix);
        hash < (self.share.0 * u64::MAX as f64) as u64
    }
}
