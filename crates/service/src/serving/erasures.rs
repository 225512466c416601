//! The active modules, loaded, with a stack for each of their combinations.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::{Erased, Stack};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Moments;
use recuse_store::{Combination, ReadTransaction};

use super::coverage::UserCoverage;

#[derive(Default)]
pub struct Erasures {
    modules: BTreeMap<AttributeName, i64>,
    /// One for each combination of the modules, except those with a damaged part.
    stacks: HashMap<Combination, Stack>,
}

/// Logs a `Corrupt` error and turns it into `None`, so that damage does not stop other users from being served.
pub fn intact<T>(loaded: Result<T>) -> Result<Option<T>> {
    match loaded {
        Err(error) if error.code == Code::Corrupt => {
            tracing::error!(%error, "a damaged model or module is not served; its users get the popular list");
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub fn combination_of(modules: &[Erased]) -> Combination {
    Combination(modules.iter().map(|one| one.module_version).collect())
}

impl Erasures {
    pub async fn load(read: &mut ReadTransaction, dim: usize) -> Result<Self> {
        let active_modules = read.active_modules().await?;
        let mut erasers = Vec::new();
        for version in active_modules.versions().collect_vec() {
            erasers.extend(intact(read.load_eraser(version, dim).await)?.map(|eraser| (version, Arc::new(eraser))));
        }
        let mut stacks = HashMap::new();
        for members in erasers.into_iter().powerset().skip(1) {
            let (versions, erasers) = members.into_iter().unzip();
            let combination = Combination(versions);
            if let Some(joint) = intact(read.load_joint(&combination, dim).await)? {
                stacks.insert(combination, Stack::new(erasers, joint));
            }
        }
        Ok(Self {
            modules: active_modules.modules.into_iter().map(|(name, module)| (name, module.version)).collect(),
            stacks,
        })
    }

    pub fn is_complete(&self) -> bool {
        self.stacks.len() + 1 == 1 << self.modules.len()
    }

    /// Whether this active module or its guard failed to load. False for a module that is not active.
    pub fn is_damaged(&self, version: i64) -> bool {
        self.modules.values().contains(&version) && !self.stacks.contains_key(&Combination(vec![version]))
    }

    /// The modules that a user with this coverage is served through.
    pub fn modules_for(&self, coverage: UserCoverage) -> Result<Vec<Erased>> {
        if coverage.awaited.is_some_and(AttributeName::is_everything) {
            return Err(Code::ProfilingDisabled.because("profiling is switched off for this user"));
        } else if let Some(name) = coverage.awaited {
            let detail = format!("a request asks for the popular list until `{name}` is erased, and it is not yet");
            return Err(Code::ErasurePending.because(detail));
        }
        coverage.erased.into_iter().map(|name| self.module(name)).collect()
    }

    pub fn has_module(&self, name: &AttributeName) -> bool {
        self.modules.contains_key(name)
    }

    fn module(&self, name: &AttributeName) -> Result<Erased> {
        let missing = || Code::Corrupt.because(format!("`{name}` is in force and has no module"));
        Ok(Erased { attribute: name.clone(), module_version: *self.modules.get(name).ok_or_else(missing)? })
    }

    /// The moments of the vectors that each attribute's module was fitted on.
    pub fn fitted_on(&self) -> impl Iterator<Item = (&AttributeName, &Moments)> {
        self.modules.iter().filter_map(|(name, &version)| {
            Some((name, &self.stacks.get(&Combination(vec![version]))?.joint().fitted_on))
        })
    }

    /// The stack that applies `modules` together, or `None` if there are none. Fails if a part is damaged.
    pub fn stack(&self, modules: &[Erased]) -> Result<Option<&Stack>> {
        if modules.is_empty() {
            return Ok(None);
        }
        let damaged =
            || Code::Corrupt.because("a module that covers this user is damaged; replace it with POST /v1/modules");
        self.stacks.get(&combination_of(modules)).map(Some).ok_or_else(damaged)
    }
}
