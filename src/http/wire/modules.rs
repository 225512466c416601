//! Erasure modules, and how they are made.

use chrono::{DateTime, Utc};
use recuse_core::erasure;
use recuse_store as store;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::audit::Audit;
use super::values::AttributeName;

#[derive(Serialize, ToSchema)]
pub struct ModuleRecord {
    version: i64,
    attribute: AttributeName,
    /// The only model that it erases anything from.
    model_version: i64,
    #[serde(flatten)]
    config: ModuleConfig,
    /// Whether requests for its attribute use it.
    current: bool,
    /// Whether it is current and a request is active.
    in_force: bool,
    audit: Audit,
    /// The time that the fit took, without the audit.
    training_seconds: f64,
    /// SHA-256 of the stored weights.
    checksum: String,
    created_at: DateTime<Utc>,
}

impl From<store::ModuleRecord> for ModuleRecord {
    fn from(module: store::ModuleRecord) -> Self {
        Self {
            version: module.version,
            attribute: module.attribute.into(),
            model_version: module.model_version,
            config: module.config.into(),
            current: module.current,
            in_force: module.in_force,
            audit: module.audit.into(),
            training_seconds: module.training_seconds,
            checksum: module.checksum,
            created_at: module.created_at,
        }
    }
}

wire_enum! {
    #[serde(rename_all = "kebab-case")]
    pub enum Method for erasure::Method {
        /// A small trained network, then the guard.
        Pau,
        /// The guard alone, which stops linear attackers only.
        Leace,
        /// The paper's Algorithm 1 as printed, without a guard. It costs far more accuracy than `pau`.
        PauPaper,
        /// Gaussian noise on the clipped vector, without a guard.
        Dp,
    }
}

/// What a caller asked for. Whatever they left out, any module satisfies.
#[derive(Serialize, ToSchema)]
#[schema(as = Choice)]
pub struct Overrides {
    /// Null if the caller left it open.
    method: Option<Method>,
    params: Params,
}

impl From<erasure::Overrides> for Overrides {
    fn from(overrides: erasure::Overrides) -> Self {
        Self { method: overrides.method.map(Into::into), params: overrides.params.into() }
    }
}

/// A method with all of its settings.
#[derive(Serialize, ToSchema)]
#[schema(as = Recipe)]
pub struct ModuleConfig {
    method: Method,
    params: Params,
    /// Whether the strength was chosen to meet a limit, rather than given.
    tuned: bool,
}

impl From<erasure::ModuleConfig> for ModuleConfig {
    fn from(config: erasure::ModuleConfig) -> Self {
        Self { method: config.method.into(), params: config.stated_params().into(), tuned: config.tuned }
    }
}

/// A method's settings. What is left out gets the method's default.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Params {
    /// How much privacy weighs against keeping the scores as they were.
    #[schema(minimum = 0.01, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    strength: Option<f64>,
    /// A factor on the rate term.
    #[schema(minimum = 0.0, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    rate_weight: Option<f64>,
    /// Accepted for earlier clients, and without effect.
    #[schema(minimum = 0.0, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    kernel_weight: Option<f64>,
    /// Accepted for earlier clients, and without effect.
    #[schema(minimum = 0.0, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    list_weight: Option<f64>,
    /// A factor on the price of a linear leak. The higher, the less the guard turns to spare the scores.
    #[schema(minimum = 0.0, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    linear_weight: Option<f64>,
    /// The weight of the paper's compactness term.
    #[schema(minimum = 0.0, maximum = 100.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    lambda: Option<f64>,
    /// The paper's flood level, as a share of the unerased vectors' coding rate.
    #[schema(minimum = 0.0, maximum = 2.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    flood: Option<f64>,
    /// The paper's flood level b itself, for `pau-paper`.
    #[schema(minimum = 0.0, maximum = 1000.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    flood_level: Option<f64>,
    /// The privacy budget of `dp`.
    #[schema(minimum = 0.01, maximum = 10000.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    epsilon: Option<f64>,
    #[schema(minimum = 0.000000000001, maximum = 0.1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    delta: Option<f64>,
    #[schema(minimum = 1, maximum = 10000)]
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<u32>,
    #[schema(minimum = 0.000001, maximum = 10.0)]
    #[serde(skip_serializing_if = "Option::is_none")]
    learning_rate: Option<f64>,
    #[schema(minimum = 0, maximum = 1000000000)]
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u32>,
    /// 1, the default, also withholds some unseen items, so that what lists leave out says little; 0 does not.
    #[schema(minimum = 0, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    decoys: Option<u32>,
}

impl From<erasure::Params> for Params {
    fn from(params: erasure::Params) -> Self {
        Self {
            strength: params.strength,
            rate_weight: params.rate_weight,
            kernel_weight: params.kernel_weight,
            list_weight: params.list_weight,
            linear_weight: params.linear_weight,
            lambda: params.lambda,
            flood: params.flood,
            flood_level: params.flood_level,
            epsilon: params.epsilon,
            delta: params.delta,
            steps: params.steps,
            learning_rate: params.learning_rate,
            seed: params.seed,
            decoys: params.decoys,
        }
    }
}

impl From<Params> for erasure::Params {
    fn from(params: Params) -> Self {
        Self {
            strength: params.strength,
            rate_weight: params.rate_weight,
            kernel_weight: params.kernel_weight,
            list_weight: params.list_weight,
            linear_weight: params.linear_weight,
            lambda: params.lambda,
            flood: params.flood,
            flood_level: params.flood_level,
            epsilon: params.epsilon,
            delta: params.delta,
            steps: params.steps,
            learning_rate: params.learning_rate,
            seed: params.seed,
            decoys: params.decoys,
        }
    }
}
