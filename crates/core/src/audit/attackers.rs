use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::ranking::LIST_LENGTH;

pub const LONG_LIST_LENGTH: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray, strum::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Attacker {
    Linear,
    Quadratic,
    Mlp,
    Kernel,
    UncoveredUsers,
    ModuleHolder,
    Trees,
    Taught,
    TaughtHolder,
    ListItems,
    ListProfile,
    ListScores,
    ListTaught,
    LongListItems,
    LongListProfile,
    LongListTaught,
    ProbeItems,
    ProbeProfile,
    ProbeTeacher,
    FoldedInLinear,
    FoldedInKernel,
    FoldedInTaught,
    RepeatedLinear,
    RepeatedKernel,
    RepeatedTaught,
    RepeatedHolder,
    RepeatedSeries,
    RepeatedListTaught,
}

// A way in which a client can observe a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray, strum::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Sees))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Channel {
    Vectors,
    /// A top 10, with its scores.
    Lists,
    /// A top 100.
    LongLists,
    /// Which items are left out of a list of the whole catalogue: the history.
    Probe,
    /// The vector that is made from a history, as for a new user or a session.
    FoldedIn,
    /// 16 vectors of one user at different times.
    Repeated,
    /// 16 top 10s of one user at different times.
    RepeatedLists,
}

impl Attacker {
    pub fn channel(self) -> Channel {
        match self {
            Self::Linear
            | Self::Quadratic
            | Self::Mlp
            | Self::Kernel
            | Self::UncoveredUsers
            | Self::ModuleHolder
            | Self::Trees
            | Self::Taught
            | Self::TaughtHolder => Channel::Vectors,
            Self::ListItems | Self::ListProfile | Self::ListScores | Self::ListTaught => Channel::Lists,
            Self::LongListItems | Self::LongListProfile | Self::LongListTaught => Channel::LongLists,
            Self::ProbeItems | Self::ProbeProfile | Self::ProbeTeacher => Channel::Probe,
            Self::FoldedInLinear | Self::FoldedInKernel | Self::FoldedInTaught => Channel::FoldedIn,
            Self::RepeatedLinear
            | Self::RepeatedKernel
            | Self::RepeatedTaught
            | Self::RepeatedHolder
            | Self::RepeatedSeries => Channel::Repeated,
            Self::RepeatedListTaught => Channel::RepeatedLists,
        }
    }
}

impl Channel {
    /// The start of the names of its figures in an audit.
    pub fn figure(self) -> &'static str {
        match self {
            Self::Vectors => "attack_auc",
            Self::Lists => "list_auc",
            Self::LongLists => "long_list_auc",
            Self::Probe => "probe_auc",
            Self::FoldedIn => "folded_in_auc",
            Self::Repeated => "repeated_auc",
            Self::RepeatedLists => "repeated_list_auc",
        }
    }

    /// How many items an attacker sees in each list, if lists are what it sees.
    pub fn list_length(self) -> Option<usize> {
        match self {
            Self::Lists | Self::RepeatedLists => Some(LIST_LENGTH),
            Self::LongLists => Some(LONG_LIST_LENGTH),
            Self::Vectors | Self::Probe | Self::FoldedIn | Self::Repeated => None,
        }
    }

    /// For a sentence about what an attacker sees.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Vectors => "vectors",
            Self::Lists => "top-10 lists",
            Self::LongLists => "top-100 lists",
            Self::Probe => "the items that lists leave out",
            Self::FoldedIn => "folded-in vectors",
            Self::Repeated => "one user's vectors over time",
            Self::RepeatedLists => "one user's lists over time",
        }
    }
}
