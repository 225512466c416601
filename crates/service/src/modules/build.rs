//! The computing part of a change: modules, their combinations, and audits. It touches no database.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Audit, DEFAULT_NDCG_KEPT, check_reduced};
use recuse_core::blob::Blob;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::{Eraser, ModuleConfig, Stack};
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_erasure::{Cohort, Fitter, Member};
use recuse_store::{ActiveModules, AttributeRecord, Failure, Horizon, NewModule, State};

use super::combinations::audit_stack;
use super::fit::{FittedModule, fit_module, through_storage};
use super::plan::{Origin, Plan};

pub enum Slot {
    Stored(i64),
    New(Box<NewModule>),
}

pub struct NewCombination {
    pub attributes: Vec<AttributeName>,
    pub joint: Blob,
    /// Set only for the combination of all the modules that will be in force, which is used most.
    pub audits: Option<BTreeMap<AttributeName, Audit>>,
}

pub struct Build {
    pub found: ActiveModules,
    /// The state whose data the audits are of.
    pub audited: State,
    pub horizon: Horizon,
    pub model_version: i64,
    pub slots: BTreeMap<AttributeName, Slot>,
    pub combinations: Vec<NewCombination>,

    pub counted: Vec<AttributeRecord>,
}

impl Build {
    /// Refuses a new module that does not work where the one that it replaces did.
    pub fn check_still_erased(&self) -> Result<()> {
        for (name, slot) in &self.slots {
            let worked = self.found.modules.get(name).is_some_and(|old| !old.audit.shows_failure());
            if let (Slot::New(module), true) = (slot, worked) {
                check_reduced(&module.audit).map_err(|error| error.code.because(format!("for `{name}`, {error}")))?;
            }
        }
        Ok(())
    }
}

type Modules<'a> = BTreeMap<&'a AttributeName, (Arc<Eraser>, ModuleConfig)>;

pub fn build(plan: Plan, progress: &Progress) -> Result<Build, Failure> {
    let mut slots = BTreeMap::new();
    let mut modules = Modules::new();
    let mut combinations = Vec::new();
    for (name, origin) in &plan.slots {
        let slot = match origin {
            Origin::Damaged { version } => Slot::Stored(*version),
            Origin::Stored { version, config, eraser } => {
                modules.insert(name, (eraser.clone(), (**config).clone()));
                Slot::Stored(*version)
            }
            Origin::Trained { overrides, limits } => {
                let _bar = progress.bar(format!("erasing {name}"), 1);
                let FittedModule { module, eraser, joint } = fit_module(&plan, name, overrides, limits, progress)?;
                modules.insert(name, (eraser, module.config.clone()));
                combinations.push(NewCombination { attributes: vec![name.clone()], joint, audits: None });
                Slot::New(Box::new(module))
            }
        };
        slots.insert(name.clone(), slot);
    }

    let in_force = |name: &AttributeName| plan.found.modules.get(name).is_some_and(|module| module.in_force);
    let together =
        modules.keys().copied().filter(|&name| in_force(name) || matches!(slots[name], Slot::New(_))).collect_vec();
    let open =
        plan.unfitted.iter().filter(|&names| combinations.iter().all(|done| done.attributes != *names)).collect_vec();
    let fit = |names: &Vec<AttributeName>| {
        let audited = names.len() > 1 && names.iter().eq(together.iter().copied());
        fit_combination(&plan, names, &modules, audited, progress)
    };
    let fitted: Vec<_> = open.into_par_iter().with_max_len(1).map(fit).collect::<Result<_>>()?;

    // Limits judge each module alone, so that no request fails because of another attribute.
    let warning = fitted.iter().find_map(cost_warning);
    for slot in slots.values_mut() {
        if let Slot::New(module) = slot {
            module.audit.warnings.extend(warning.clone());
        }
    }
    combinations.extend(fitted);
    let audited = State { model_version: Some(plan.model_version), ..plan.state };
    Ok(Build {
        found: plan.found,
        audited,
        horizon: plan.horizon,
        model_version: plan.model_version,
        slots,
        combinations,
        counted: plan.counted,
    })
}

fn fit_combination(
    plan: &Plan,
    names: &[AttributeName],
    modules: &Modules,
    audited: bool,
    progress: &Progress,
) -> Result<NewCombination> {
    let member = |name| Member { eraser: &modules[&name].0, config: &modules[&name].1, concept: &plan.concepts[name] };
    let labelled = names.iter().filter_map(|name| Some((name, plan.concepts[name].classes()?))).collect_vec();
    let cohort = &Cohort::for_fit(&plan.sample.vectors(), &labelled.iter().map(|&(_, classes)| classes).collect_vec());
    let ranking = Some(plan.sample.model.ranking(&plan.sample.histories));
    let fitter = Fitter { cohort, ranking, progress };
    let (blob, joint) =
        through_storage(&fitter.joint(&names.iter().map(member).collect_vec())?, plan.sample.model.dim())?;

    let stack = Stack::new(names.iter().map(|name| modules[name].0.clone()).collect(), joint);
    let audits = audited.then(|| audit_stack(&plan.sample, &labelled, &stack, progress)).transpose()?;
    Ok(NewCombination { attributes: names.to_vec(), joint: blob, audits })
}

fn cost_warning(combination: &NewCombination) -> Option<String> {
    let kept = combination.audits.as_ref()?.values().next()?.ndcg_kept?.value;
    let names = combination.attributes.iter().join(", ");
    (kept < DEFAULT_NDCG_KEPT).then(|| format!("a user for whom {names} are all erased keeps only {kept:.2} of NDCG"))
}
