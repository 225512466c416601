//! The methods that are compared. `docs/experiments.md` says how each one's setting was chosen.

use recuse_core::erasure::{Method, ModuleConfig, Overrides, Params};
use recuse_erasure::Alignment;
use serde::Serialize;

/// The factor on `adv`'s reversed gradient.
const TUNED_ADVERSARY: f64 = 1.0;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::Display,
)]
#[strum(serialize_all = "kebab-case")]
pub enum MethodName {
    /// No unlearning
    Original,
    /// Gaussian noise on the user vector
    Dp,
    /// Distribution alignment of the user table
    Au,
    /// Adversarial training of the recommender
    Adv,
    /// The paper's Algorithm 1, as printed
    PauPaper,
    /// The service's default
    Pau,
    /// A linear projection
    Leace,
}

#[derive(Clone, Debug, Serialize)]
pub enum Treatment {
    Nothing,
    Module(ModuleConfig),
    Align(Alignment),
    Adversarial { weight: f64 },
}

impl Treatment {
    /// These two only work on users whose labels they are given, so no user can be held out from them.
    pub fn holds_out_audit_users(&self) -> bool {
        !matches!(self, Self::Align(_) | Self::Adversarial { .. })
    }
}

pub struct Arm {
    pub method: MethodName,
    /// What this arm varies, if anything, and to what.
    pub setting: &'static str,
    pub value: Option<f64>,
    pub treatment: Treatment,
}

impl MethodName {
    pub fn tuned(self) -> Arm {
        self.with(Params::NONE)
    }

    /// `params` go to the methods that make a module.
    pub fn with(self, params: Params) -> Arm {
        let module = |method| Treatment::Module(Overrides { method: Some(method), params }.config());
        let treatment = match self {
            Self::Original => Treatment::Nothing,
            Self::Dp => module(Method::Dp),
            Self::Au => Treatment::Align(Alignment::TUNED),
            Self::Adv => Treatment::Adversarial { weight: TUNED_ADVERSARY },
            Self::PauPaper => module(Method::PauPaper),
            Self::Pau => module(Method::Pau),
            Self::Leace => module(Method::Leace),
        };
        Arm { method: self, setting: "", value: None, treatment }
    }
}

impl Arm {
    pub fn named(self, setting: &'static str) -> Self {
        Self { setting, ..self }
    }
}
