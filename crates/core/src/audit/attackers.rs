use serde::{Deserialize, Serialize};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Attacker {
    Linear,
    Quadratic,
    Mlp,
    Kernel,
    UncoveredUsers,
    ModuleHolder,
    ListItems,
    ListProfile,
}

/// A way in which a client can observe a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Vectors,
    Lists,
}

impl Attacker {
    pub fn channel(self) -> Channel {
        match self {
            Self::ListItems | Self::ListProfile => Channel::Lists,
            _ => Channel::Vectors,
        }
    }
}
