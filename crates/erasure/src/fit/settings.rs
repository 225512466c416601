use itertools::Itertools;
use recuse_core::erasure::{Method, ModuleConfig, Params};
use recuse_core::numeric::mix;

/// The settings of `pau`, for one module or for a combination.
#[derive(Clone, Copy)]
pub struct Settings {
    pub strength: f64,
    pub rate_weight: f64,
    pub learning_rate: f64,
    /// `None` lets them grow with the data.
    pub steps: Option<u32>,
    pub seed: u64,
}

impl Settings {
    /// A combination takes the most that any of its `pau` modules asks for. `None` if it has none.
    pub fn of<'a>(configs: impl IntoIterator<Item = &'a ModuleConfig>) -> Option<Self> {
        let of_pau = configs.into_iter().filter(|config| config.method == Method::Pau);
        let all = of_pau.map(ModuleConfig::full_params).collect_vec();

        let highest = |setting: fn(&Params) -> Option<f64>| all.iter().filter_map(setting).fold(0.0, f64::max);
        (!all.is_empty()).then(|| Self {
            strength: highest(|params| params.strength),
            rate_weight: highest(|params| params.rate_weight),
            learning_rate: highest(|params| params.learning_rate),
            steps: all.iter().try_fold(0, |steps, params| Some(params.steps?.max(steps))),
            seed: all.iter().filter_map(|params| params.seed).fold(0, |hash, seed| mix(hash, seed.into())),
        })
    }
}
