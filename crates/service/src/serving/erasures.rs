//! The current modules, and the erasers of their sets, loaded.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::{Erased, Eraser};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Moments;
use recuse_store::{ModuleSet, ReadTransaction};

use super::coverage::UserCoverage;
use crate::modules::Lineup;

#[derive(Default)]
pub struct Erasures {
    modules: BTreeMap<AttributeName, i64>,
    /// Each module, and each set of them that has been fitted. `None` if its weights are damaged.
    erasers: HashMap<ModuleSet, Option<Eraser>>,
}

/// Logs a `Corrupt` error and turns it into `None`, so that damage does not stop other users from being served.
pub fn intact<T>(loaded: Result<T>) -> Result<Option<T>> {
    match loaded {
        Err(error) if error.code == Code::Corrupt => {
            tracing::error!(%error, "a damaged model or eraser is not served; its users get the popular list");
            Ok(None)
        }
        other => other.map(Some),
    }
}

pub fn set_of(modules: &[Erased]) -> ModuleSet {
    ModuleSet(modules.iter().map(|one| one.module_version).collect())
}

impl Erasures {
    pub async fn load(read: &mut ReadTransaction, Lineup { modules, sets }: Lineup, dim: usize) -> Result<Self> {
        let mut erasers = HashMap::new();
        for set in sets {
            erasers.insert(set.clone(), intact(read.load_eraser(&set, dim).await)?);
        }
        Ok(Self { modules, erasers })
    }

    pub fn are_those_of(&self, Lineup { modules, sets }: &Lineup) -> bool {
        self.modules == *modules
            && self.erasers.len() == sets.len()
            && sets.iter().all(|set| self.erasers.contains_key(set))
    }

    pub fn is_intact(&self) -> bool {
        self.erasers.values().all(Option::is_some)
    }

    /// Whether an eraser with this current module failed to load.
    pub fn is_damaged(&self, version: i64) -> bool {
        self.erasers.iter().any(|(set, eraser)| eraser.is_none() && set.0.contains(&version))
    }

    /// The modules that a user with this coverage is served through. Until their set is fitted, that is a larger one.
    pub fn modules_for(&self, coverage: UserCoverage) -> Result<Vec<Erased>> {
        if coverage.awaited.is_some_and(AttributeName::is_everything) {
            return Err(Code::ProfilingDisabled.because("profiling is switched off for this user"));
        } else if let Some(name) = coverage.awaited {
            let detail = format!("a request asks for the popular list until `{name}` is erased, and it is not yet");
            return Err(Code::ErasurePending.because(detail));
        }
        let modules: Vec<_> = coverage.erased.into_iter().map(|name| self.module(name)).try_collect()?;
        if modules.len() < 2 || self.erasers.contains_key(&set_of(&modules)) {
            return Ok(modules);
        }
        self.smallest_set_around(&modules).ok_or_else(|| {
            let names = modules.iter().map(|one| format!("`{}`", one.attribute)).join(", ");
            Code::ErasurePending.because(format!("there is no eraser yet for {names} together"))
        })
    }

    fn smallest_set_around(&self, modules: &[Erased]) -> Option<Vec<Erased>> {
        let intact = self.erasers.iter().filter(|(_, eraser)| eraser.is_some()).map(|(set, _)| set);
        let larger = intact.filter(|set| modules.iter().all(|one| set.0.contains(&one.module_version)));
        let smallest = larger.min_by_key(|&set| (set.0.len(), set))?;
        let members = self.modules.iter().filter(|(_, version)| smallest.0.contains(version));
        Some(members.map(|(name, &module_version)| Erased { attribute: name.clone(), module_version }).collect())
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
            Some((name, &self.erasers.get(&ModuleSet(vec![version]))?.as_ref()?.fitted_on))
        })
    }

    /// The eraser of what `modules_for` gave, or `None` if that is empty. Fails if it is damaged.
    pub fn eraser(&self, modules: &[Erased]) -> Result<Option<&Eraser>> {
        if modules.is_empty() {
            return Ok(None);
        }
        let damaged =
            || Code::Corrupt.because("a module that covers this user is damaged; replace it with POST /v1/modules");
        self.erasers.get(&set_of(modules)).and_then(Option::as_ref).map(Some).ok_or_else(damaged)
    }
}
