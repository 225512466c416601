use recuse_core::erasure::Params;
use recuse_core::numeric::mix;

use crate::fit::pau::goal::Goal;

/// The settings of the network, for one attribute or for a set.
#[derive(Clone, Copy)]
pub struct Settings {
    pub rate_weight: f64,
    pub learning_rate: f64,
    /// `None` lets them grow with the data.
    pub steps: Option<u32>,
    pub seed: u64,
}

impl Settings {
    /// A set takes the most that any of its attributes asks for.
    pub fn of(goals: &[Goal]) -> Self {
        let all = || goals.iter().map(|goal| &goal.params);
        let highest = |setting: fn(&Params) -> Option<f64>| all().filter_map(setting).fold(0.0, f64::max);
        Self {
            rate_weight: highest(|params| params.rate_weight),
            learning_rate: highest(|params| params.learning_rate),
            steps: all().try_fold(0, |steps, params| Some(params.steps?.max(steps))),
            seed: all().filter_map(|params| params.seed).fold(0, |hash, seed| mix(hash, seed.into())),
        }
    }
}
