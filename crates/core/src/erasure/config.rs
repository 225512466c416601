//! How a module is to be made: what the caller chose, and that choice with every gap filled.

use serde::{Deserialize, Serialize};

use crate::error::{Code, Result};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    /// A small trained network, then the guard.
    #[default]
    Pau,
    /// The guard alone, which stops linear attackers only.
    Leace,
    /// The paper's Algorithm 1 as printed, without a guard. It costs far more accuracy than `pau`.
    PauPaper,
    /// Gaussian noise on the clipped vector, without a guard.
    Dp,
}

macro_rules! params {
    ($($(#[$doc:meta])* $name:ident: $kind:ty, from $low:tt to $high:tt;)*) => {
        /// A method's settings. What is left out gets the method's default.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct Params {
            $(
                $(#[$doc])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $name: Option<$kind>,
            )*
        }

        impl Params {
            pub const NONE: Self = Self { $($name: None),* };

            /// The settings that are given, by name.
            fn given(&self) -> impl Iterator<Item = (&'static str, f64)> {
                [$((stringify!($name), self.$name.map(f64::from))),*].into_iter().filter_map(|(name, value)| Some((name, value?)))
            }

            fn or(self, defaults: Self) -> Self {
                Self { $($name: self.$name.or(defaults.$name)),* }
            }

            /// Without the settings that have the same value in `other`.
            fn except(self, other: Self) -> Self {
                Self { $($name: self.$name.filter(|&value| other.$name != Some(value))),* }
            }

            fn check_ranges(&self) -> Result<()> {
                $(if let Some(value) = self.$name.filter(|value| !($low..=$high).contains(value)) {
                    let rule = format!("params.{} must be from {} to {}, not {value}", stringify!($name), $low, $high);
                    return Err(Code::InvalidField.because(rule));
                })*
                Ok(())
            }
        }
    };
}

params! {
    /// How much privacy weighs against keeping the scores as they were.
    strength: f64, from 0.01 to 100.0;
    /// A factor on the rate term.
    rate_weight: f64, from 0.0 to 100.0;
    /// Accepted for earlier clients, and without effect.
    kernel_weight: f64, from 0.0 to 100.0;
    /// Accepted for earlier clients, and without effect.
    list_weight: f64, from 0.0 to 100.0;
    /// A factor on the price of a linear leak. The higher, the less the guard turns to spare the scores.
    linear_weight: f64, from 0.0 to 100.0;
    /// The weight of the paper's compactness term.
    lambda: f64, from 0.0 to 100.0;
    /// The paper's flood level, as a share of the unerased vectors' coding rate.
    flood: f64, from 0.0 to 2.0;
    /// The paper's flood level b itself, for `pau-paper`.
    flood_level: f64, from 0.0 to 1000.0;
    /// The privacy budget of `dp`.
    epsilon: f64, from 0.01 to 10000.0;
    delta: f64, from 0.000000000001 to 0.1;
    steps: u32, from 1 to 10000;
    learning_rate: f64, from 0.000001 to 10.0;
    seed: u32, from 0 to 1000000000;
    /// 1 also withholds some unseen items, so that what lists leave out says little; 0 does not.
    decoys: u32, from 0 to 1;
}

const PAU_DEFAULTS: Params = Params {
    strength: Some(1.0),
    rate_weight: Some(1.0),
    linear_weight: Some(1.0),
    learning_rate: Some(3e-3),
    seed: Some(0),
    ..Params::NONE
};
/// Left out, `steps` grows with the data. The rest belong to terms that `pau` no longer has.
const PAU_OTHER_SETTINGS: &[&str] = &["steps", "kernel_weight", "list_weight", "lambda", "flood"];
const PAU_DEFAULTS_OF_FORMAT_1: Params = Params {
    strength: Some(1.0),
    rate_weight: Some(1.0),
    kernel_weight: Some(1.0),
    list_weight: Some(1.0),
    linear_weight: Some(1.0),
    lambda: Some(1.0),
    flood: Some(0.0),
    steps: Some(100),
    learning_rate: Some(0.01),
    seed: Some(0),
    ..Params::NONE
};

const PAU_PAPER_DEFAULTS: Params = Params {
    lambda: Some(1.0),
    flood_level: Some(3.0),
    steps: Some(200),
    learning_rate: Some(3e-3),
    seed: Some(0),
    ..Params::NONE
};

const DP_DEFAULTS: Params = Params { epsilon: Some(10.0), delta: Some(1e-5), ..Params::NONE };

impl Method {
    /// Those that it has a default for, and those that it works out or ignores.
    fn settings(self) -> Vec<&'static str> {
        let others = if self == Self::Pau { PAU_OTHER_SETTINGS } else { &[] };
        self.defaults().given().map(|(name, _)| name).chain(others.iter().copied()).collect()
    }

    fn defaults(self) -> Params {
        let own = match self {
            Self::Pau => PAU_DEFAULTS,
            Self::Leace => Params::NONE,
            Self::PauPaper => PAU_PAPER_DEFAULTS,
            Self::Dp => DP_DEFAULTS,
        };
        Params { decoys: Some(1), ..own }
    }
}

/// What a caller asked for. Whatever they left out, any module satisfies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overrides {
    /// Null if the caller left it open.
    pub method: Option<Method>,
    pub params: Params,
}

impl Overrides {
    pub fn new(method: Option<Method>, params: Params) -> Result<Self> {
        params.check_ranges()?;
        let chosen = method.unwrap_or_default();
        let valid = chosen.settings();
        match params.given().find(|(name, _)| !valid.contains(name)) {
            Some((name, _)) => {
                Err(Code::InvalidField
                    .because(format!("params.{name} is no setting of `{chosen}`, which takes {valid:?}")))
            }
            None => Ok(Self { method, params }),
        }
    }

    pub fn admits(&self, config: &ModuleConfig) -> bool {
        self.method.is_none_or(|method| method == config.method)
            && self.params.or(config.stated_params()) == config.stated_params()
    }

    pub fn config(&self) -> ModuleConfig {
        let method = self.method.unwrap_or_default();
        ModuleConfig { method, params: self.params.or(method.defaults()), tuned: false }
    }
}

/// A method with all of its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModuleConfig {
    pub method: Method,
    pub params: Params,
    /// Whether the strength was chosen to meet a limit, rather than given.
    pub tuned: bool,
}

impl ModuleConfig {
    /// Only the modules of stored format 1 have no setting for decoys.
    pub fn is_of_format_1(&self) -> bool {
        self.params.decoys.is_none()
    }

    pub fn has_decoys(&self) -> bool {
        self.params.decoys == Some(1)
    }

    /// With `decoys` 0 for a module from before there were any.
    pub fn stated_params(&self) -> Params {
        Params { decoys: Some(self.has_decoys().into()), ..self.params }
    }

    /// What makes this module again. A tuned strength is tuned again, and defaults of format 1 become today's.
    pub fn as_overrides(&self) -> Overrides {
        let mut params = Params { strength: self.params.strength.filter(|_| !self.tuned), ..self.params };
        if self.method == Method::Pau && self.is_of_format_1() {
            params = params.except(PAU_DEFAULTS_OF_FORMAT_1);
        }
        Overrides { method: Some(self.method), params }
    }
}

impl std::fmt::Display for ModuleConfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}", self.method)?;
        self.stated_params().given().try_for_each(|(name, value)| write!(formatter, ", {name} {value}"))
    }
}
