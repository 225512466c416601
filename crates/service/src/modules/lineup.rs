//! Which stored erasers may be served: to everyone, and to the treated people of a rollout.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use recuse_core::rollout::Treatment;
use recuse_store::{ModuleSet, ReadTransaction};

use super::plan::{Module, Modules, check, modules_of_other_model, stored_versions};

pub struct Lineup {
    /// Each attribute's module.
    pub modules: BTreeMap<AttributeName, i64>,
    /// The sets of those modules that have an eraser, with the sets of one.
    pub sets: BTreeSet<ModuleSet>,
}

impl Lineup {
    pub async fn active(read: &mut ReadTransaction) -> Result<Self> {
        let active = read.active_modules().await?;
        let model_version = active.model()?;
        Self::of(read, model_version, active.modules.into_iter().map(|(name, module)| (name, module.version)).collect())
            .await
    }

    async fn of(read: &mut ReadTransaction, model_version: i64, modules: BTreeMap<AttributeName, i64>) -> Result<Self> {
        let mut sets: BTreeSet<_> = modules.values().map(|&version| ModuleSet(vec![version])).collect();
        let fitted = read.fitted_sets(model_version).await?;
        sets.extend(fitted.into_iter().filter(|set| set.0.iter().all(|version| modules.values().contains(version))));
        Ok(Self { modules, sets })
    }

    /// An objection never waits for a rollout, so a request goes live on the active erasers alone. Those of the treated
    /// people are therefore held to the active requests here, each time that these change.
    pub async fn treated(read: &mut ReadTransaction, treatment: &Treatment) -> Result<Self> {
        let mut lineup = match *treatment {
            Treatment::Erasure(_) => Self::active(read).await?,
            Treatment::Model(version) => {
                let active = read.active_modules().await?;
                let modules = modules_of_other_model(read, &active, version).await?;
                Self::of(read, version, stored_versions(&modules)).await?
            }
        };

        let mut terms = BTreeMap::new();
        for set in lineup.sets.iter().filter(|set| set.0.len() > 1).cloned().collect_vec() {
            let members = lineup.modules.iter().filter(|(_, version)| set.0.contains(version));
            let members: Modules = members.map(|(name, &version)| (name.clone(), Module::Stored(version))).collect();
            for name in members.keys() {
                if !terms.contains_key(name) {
                    terms.insert(name.clone(), read.terms_in_force(name).await?);
                }
                let audit = read.newest_audit(&set, name).await?;
                if audit.is_some_and(|audit| check(name, &members, &terms[name], &audit).is_err()) {
                    lineup.sets.remove(&set);
                }
            }
        }
        Ok(lineup)
    }
}
