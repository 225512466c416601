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
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Method {
    /// A projection or a small trained network, whichever leaks least within a budget of accuracy.
    #[default]
    Pau,
    /// A linear projection, which stops linear attackers only.
    Leace,
    /// The paper's Algorithm 1 as printed. It costs far more accuracy than `pau`.
    PauPaper,
    /// Gaussian noise on the clipped vector.
    Dp,
}

/// The kinds of eraser that `pau` chooses between, simplest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Candidate {
    /// Projects out the directions in which the classes' means differ.
    Leace,
    /// Also projects out the directions that a neural classifier reads.
    Subspace,
    /// A small trained network, with noise that is a fixed function of the vector.
    Network,
}

macro_rules! params {
    ($($(#[$doc:meta])* $name:ident: $kind:ty, from $low:tt to $high:tt;)*) => {
        /// A method's settings. What is left out gets the method's default.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
        pub struct Params {
            $(
                $(#[$doc])*
                #[cfg_attr(feature = "openapi", schema(minimum = $low, maximum = $high))]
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
    /// The budget: 1 spends up to about 13% of NDCG, and 3 about 20%.
    strength: f64, from 0.01 to 100.0;
    /// A factor on the term that holds the classes' means and covariances together.
    rate_weight: f64, from 0.0 to 100.0;
    /// The weight of the paper's compactness term.
    lambda: f64, from 0.0 to 100.0;
    /// The paper's flood level b itself, for `pau-paper`.
    flood_level: f64, from 0.0 to 1000.0;
    /// The privacy budget of `dp`.
    epsilon: f64, from 0.01 to 10000.0;
    delta: f64, from 0.000000000001 to 0.1;
    /// For `pau`, it also rules the projections out, so that the network is what is fitted.
    steps: u32, from 1 to 10000;
    learning_rate: f64, from 0.000001 to 10.0;
    seed: u32, from 0 to 1000000000;
}

const PAU_DEFAULTS: Params =
    Params { strength: Some(1.0), rate_weight: Some(1.0), learning_rate: Some(3e-3), seed: Some(0), ..Params::NONE };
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
    /// The names of the params that it takes. `pau` has no default for `steps`, which grow with the data.
    fn settings(self) -> Vec<&'static str> {
        self.defaults().given().map(|(name, _)| name).chain((self == Self::Pau).then_some("steps")).collect()
    }

    fn defaults(self) -> Params {
        match self {
            Self::Pau => PAU_DEFAULTS,
            Self::Leace => Params::NONE,
            Self::PauPaper => PAU_PAPER_DEFAULTS,
            Self::Dp => DP_DEFAULTS,
        }
    }
}

/// What a caller asked for. Whatever they left out, any module satisfies.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Choice))]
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
        self.method.is_none_or(|method| method == config.method) && self.params.or(config.params) == config.params
    }

    pub fn config(&self) -> ModuleConfig {
        let method = self.method.unwrap_or_default();
        ModuleConfig { method, params: self.params.or(method.defaults()), chosen: None, tuned: false }
    }
}

/// A method with all of its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Recipe))]
pub struct ModuleConfig {
    pub method: Method,
    pub params: Params,
    /// What a `pau` fit chose. Null for the other methods, and for a module of a release that had only the network.
    #[serde(default)]
    pub chosen: Option<Candidate>,
    /// Whether the fit departed from the default strength's budget, because that left too much of the attribute.
    pub tuned: bool,
}

impl ModuleConfig {
    /// What makes this module again. One that was tuned starts from the default strength again.
    pub fn as_overrides(&self) -> Overrides {
        let params = Params { strength: self.params.strength.filter(|_| !self.tuned), ..self.params };
        Overrides { method: Some(self.method), params }
    }

    /// Whether both were asked for alike, whatever their fits then chose or spent.
    pub fn has_settings_of(&self, other: &Self) -> bool {
        self.as_overrides().config() == other.as_overrides().config()
    }

    /// These settings, with what a `pau` fit made of them.
    pub fn with_choice(self, chosen: Option<Candidate>, has_spent_on: bool) -> Self {
        Self { chosen, tuned: has_spent_on && self.params.strength == PAU_DEFAULTS.strength, ..self }
    }

    /// Its settings, with the method's default for any that it does not state.
    pub fn full_params(&self) -> Params {
        self.params.or(self.method.defaults())
    }
}

impl std::fmt::Display for ModuleConfig {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}", self.method)?;
        self.chosen.iter().try_for_each(|chosen| write!(formatter, " ({chosen})"))?;
        self.params.given().try_for_each(|(name, value)| write!(formatter, ", {name} {value}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_whose_fit_spent_on_has_the_settings_of_one_whose_fit_did_not() {
        let default = Overrides::default().config();
        let frugal = default.clone().with_choice(Some(Candidate::Leace), false);
        let lavish = default.with_choice(Some(Candidate::Network), true);
        let stronger = Overrides { method: None, params: Params { strength: Some(3.0), ..Params::default() } };

        assert!(lavish.tuned && lavish.has_settings_of(&frugal) && frugal.has_settings_of(&lavish));
        assert!(!stronger.config().has_settings_of(&lavish));
    }
}
