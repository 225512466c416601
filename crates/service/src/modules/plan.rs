//! What a change wants, what exists, and the difference. It reads no weights, so filing a request can ask it too.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use recuse_core::audit::{Audit, Limits, Terms};
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::Overrides;
use recuse_core::error::{Code, Result};
use recuse_store::{
    ActiveModules, AttributeSet, Failure, ModuleRecord, ModuleSet, ReadTransaction, Request, RequestSpec, Rollout,
};
use uuid::Uuid;

/// Each attribute costs accuracy, and together they share one budget.
const MAX_ATTRIBUTES: usize = 6;

#[derive(Clone, Debug)]
pub enum Change {
    Request(Box<Request>),
    TrainModule {
        attribute: AttributeName,
        overrides: Box<Overrides>,
        limits: Limits,
    },
    ActivateModule(i64),
    /// With `replaces`, it fails unless that model is still the active one.
    ActivateModel {
        version: i64,
        replaces: Option<i64>,
    },
    /// Nothing changes, but withdrawals or merges have brought sets into use that have no eraser.
    FitSets,
    /// The rollout with this id is to have the erasers that its treated people need.
    Rollout(Uuid),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Module {
    Stored(i64),
    New(Overrides),
}

/// The modules of some attributes.
pub type Modules = BTreeMap<AttributeName, Module>;

pub struct Plan {
    /// The active model and modules when the plan was made.
    pub found: ActiveModules,
    /// The model that the erasers are for.
    pub model_version: i64,
    /// Set if they are for a rollout. Another model than the active one then stays inactive.
    pub rollout: Option<Rollout>,
    /// The modules that will be current.
    pub lineup: Modules,
    /// The erasers that are wanted and not stored, smallest sets first.
    pub missing: Vec<Modules>,
    /// The terms of the active requests, for the attributes that get another module or are in a missing set.
    terms_in_force: BTreeMap<AttributeName, Vec<Terms>>,
    /// Those of the request or the job itself.
    own_terms: Option<(AttributeName, Terms)>,
}

/// The erasers that serving `sets` takes: that of each set, and the module of each attribute in them.
fn wanted(sets: &BTreeSet<AttributeSet>) -> Vec<AttributeSet> {
    let modules = sets.iter().flatten().map(|name| AttributeSet::from([name.clone()]));
    modules.chain(sets.iter().filter(|set| set.len() > 1).cloned()).unique().collect()
}

/// The name of the eraser of `modules`, once all of them are stored.
pub fn stored_set(modules: &Modules) -> Option<ModuleSet> {
    let versions = stored_versions(modules);
    (versions.len() == modules.len()).then(|| ModuleSet(versions.into_values().collect()))
}

/// The versions of those of `modules` that are stored.
pub fn stored_versions(modules: &Modules) -> BTreeMap<AttributeName, i64> {
    let stored = |(name, module): (&AttributeName, &Module)| match *module {
        Module::Stored(version) => Some((name.clone(), version)),
        Module::New(_) => None,
    };
    modules.iter().filter_map(stored).collect()
}

impl Plan {
    /// Fails if the change is refused, or if a stored eraser that it needs misses its terms.
    pub async fn read(read: &mut ReadTransaction, change: &Change) -> Result<Self, Failure> {
        let found = read.active_modules().await?;
        let rollout = if let Change::Rollout(id) = *change { Some(read.rollout(id).await?) } else { None };
        let other_model = match *change {
            Change::ActivateModel { version, .. } => Some(version),
            _ => rollout.as_ref().and_then(|rollout| rollout.treatment.model_version()),
        };
        let mut plan = Self {
            model_version: other_model.map_or_else(|| found.model(), Ok)?,
            rollout,
            lineup: found.modules.iter().map(|(name, module)| (name.clone(), Module::Stored(module.version))).collect(),
            missing: Vec::new(),
            terms_in_force: BTreeMap::new(),
            own_terms: None,
            found,
        };
        let sets = plan.apply(read, change).await?;

        let mut stored = Vec::new();
        for set in wanted(&sets) {
            let modules: Modules = set.into_iter().map(|name| (name.clone(), plan.lineup[&name].clone())).collect();
            match stored_set(&modules) {
                Some(set) if read.has_eraser(&set).await? => stored.push((modules, set)),
                _ => plan.missing.push(modules),
            }
        }

        let is_replaced = |name: &&AttributeName| {
            plan.found.modules.get(*name).map(|old| Module::Stored(old.version)).as_ref() != plan.lineup.get(*name)
        };
        // To a rollout's treated people, every eraser is new.
        let replaced =
            sets.iter().flatten().filter(|name| plan.rollout.is_some() || is_replaced(name)).cloned().collect_vec();
        let judged: AttributeSet =
            replaced.iter().chain(plan.missing.iter().flat_map(Modules::keys)).cloned().collect();
        for name in judged {
            plan.terms_in_force.insert(name.clone(), read.terms_in_force(&name).await?);
        }

        // What is served already stays, whatever a later audit says. It is held only to the terms that are new to it.
        for (modules, set) in stored {
            for name in modules.keys() {
                let terms = if replaced.contains(name) { plan.terms(name) } else { plan.own_terms(name).collect() };
                if !terms.is_empty()
                    && let Some(audit) = read.newest_audit(&set, name).await?
                {
                    check(name, &modules, &terms, &audit)?;
                }
            }
        }
        Ok(plan)
    }

    /// Alters the lineup, and returns the sets that must have erasers before that is served.
    async fn apply(&mut self, read: &mut ReadTransaction, change: &Change) -> Result<BTreeSet<AttributeSet>, Failure> {
        let mut sets = BTreeSet::new();
        match change {
            Change::FitSets => return Ok(read.sets_in_use(None, None).await?),
            Change::Request(request) => {
                let RequestSpec { attribute, overrides, limits, .. } = &request.spec;
                let reused = module_for(read, &self.found, &request.spec).await?;
                self.lineup.insert(attribute.clone(), reused.map_or(Module::New(overrides.clone()), Module::Stored));
                self.own_terms = Some((attribute.clone(), Terms::of(overrides, *limits)));
                return Ok(read.sets_in_use(Some(request), Some(attribute)).await?);
            }
            Change::TrainModule { attribute, overrides, limits } => {
                room_for(&self.found, attribute)?;
                self.lineup.insert(attribute.clone(), Module::New(Overrides::clone(overrides)));
                // Where requests are active, they say how much loss is acceptable, and the default does not.
                let has_own =
                    *limits != Limits::default() || self.found.in_force().all(|old| old.attribute != *attribute);
                self.own_terms = has_own.then(|| (attribute.clone(), Terms::of(overrides, *limits)));
                // The set that a request for it, or a preview, needs for anyone who has no other objection.
                sets.insert(read.erased_for_everyone().await?.into_iter().chain([attribute.clone()]).collect());
            }
            Change::ActivateModule(version) => {
                let module = read.module(*version).await?;
                check_same_model(&module, self.model_version)?;
                read.check_intact(*version).await?;
                self.lineup.insert(module.attribute.clone(), Module::Stored(*version));
                sets.insert(AttributeSet::from([module.attribute]));
            }
            Change::ActivateModel { replaces: Some(old), .. } if self.found.model_version != Some(*old) => {
                return Err(Code::WrongModel.because("another model went live meanwhile, and it stays").into());
            }
            Change::ActivateModel { version, .. } if self.found.model_version == Some(*version) => {}
            Change::Rollout(_) if self.rollout.as_ref().is_none_or(|rollout| !rollout.is_open()) => {
                return Err(Code::Cancelled.because("the rollout has ended").into());
            }
            Change::Rollout(_)
                if let Some(attribute) = self.rollout.as_ref().and_then(|one| one.treatment.attribute()) =>
            {
                // A stored module is taken as it is, as by a preview. A new one must be what a default request would accept.
                if !self.lineup.contains_key(attribute) {
                    self.lineup.insert(attribute.clone(), Module::New(Overrides::default()));
                    self.own_terms = Some((attribute.clone(), Terms::of(&Overrides::default(), Limits::default())));
                }
                return Ok(read.sets_in_use(None, Some(attribute)).await?);
            }
            Change::ActivateModel { .. } | Change::Rollout(_) => {
                self.lineup = modules_of_other_model(read, &self.found, self.model_version).await?;
                sets.extend(self.found.in_force().map(|module| AttributeSet::from([module.attribute.clone()])));
            }
        }
        // Every set that is served stays served. One that could not be fitted so far holds nothing up.
        for set in read.sets_in_use(None, None).await? {
            if let Some(modules) = self.found.set_of(&set)
                && read.has_eraser(&modules).await?
            {
                sets.insert(set);
            }
        }
        Ok(sets)
    }

    fn own_terms(&self, name: &AttributeName) -> impl Iterator<Item = Terms> {
        self.own_terms.iter().filter(move |(own, _)| own == name).map(|&(_, terms)| terms)
    }

    /// All that an eraser of this attribute must meet.
    pub fn terms(&self, name: &AttributeName) -> Vec<Terms> {
        self.terms_in_force.get(name).into_iter().flatten().copied().chain(self.own_terms(name)).collect()
    }

    /// Whether the model, the modules and the terms are still those that it was made from.
    pub async fn is_current(&self, read: &mut ReadTransaction) -> Result<bool> {
        let now = read.active_modules().await?;
        let standing = |active: &ActiveModules| {
            (
                active.model_version,
                active.modules.values().map(|module| (module.version, module.in_force)).collect_vec(),
            )
        };
        for (name, terms) in &self.terms_in_force {
            if read.terms_in_force(name).await? != *terms {
                return Ok(false);
            }
        }
        Ok(standing(&now) == standing(&self.found))
    }
}

/// The modules that the model had when it was last served, or rolled out. An attribute in force gets a new one unless that has
/// today's settings, and meets today's terms.
pub(super) async fn modules_of_other_model(
    read: &mut ReadTransaction,
    active: &ActiveModules,
    version: i64,
) -> Result<Modules> {
    let refit = |module: &ModuleRecord| (module.attribute.clone(), Module::New(module.config.as_overrides()));
    let mut lineup: Modules = active.in_force().map(refit).collect();
    for old in read.last_modules_of(version).await? {
        let in_force = active.modules.get(&old.attribute).filter(|module| module.in_force);
        let has_settings = in_force.is_none_or(|module| module.config.has_settings_of(&old.config));
        let terms = read.terms_in_force(&old.attribute).await?;
        let audit = read.newest_audit(&ModuleSet(vec![old.version]), &old.attribute).await?;
        let meets_terms =
            audit.is_some_and(|audit| audit.is_held_against_chance() && Terms::check(&terms, &audit).is_ok());
        let is_intact = match read.check_intact(old.version).await {
            Err(error) if error.code == Code::Corrupt => false,
            outcome => outcome.map(|()| true)?,
        };
        if has_settings && meets_terms && is_intact {
            lineup.insert(old.attribute, Module::Stored(old.version));
        }
    }
    Ok(lineup)
}

/// Holds the audit of one attribute under the eraser of `modules` to `terms`. A set is held only to those on the leak:
/// what it costs is told in the requests' warnings, so that no objection fails for the price of another.
pub fn check(name: &AttributeName, modules: &Modules, terms: &[Terms], audit: &Audit) -> Result<(), Failure> {
    let others = modules.keys().filter(|&other| other != name).map(|other| format!("`{other}`")).join(", ");
    let outcome = match others.is_empty() {
        true => Terms::check(terms, audit).map_err(|error| (String::new(), error)),
        false => Terms::check(&terms.iter().map(|terms| terms.on_leak_only()).collect_vec(), audit)
            .map_err(|error| (format!(" erased together with {others}"), error)),
    };
    outcome.map_err(|(company, error)| Failure {
        error: error.code.because(format!(
            "for `{name}`{company}, {error}. An eraser must meet the limits of every active request for its attribute"
        )),
        audit: Some(Box::new(audit.clone())),
        is_of_a_set: modules.len() > 1,
    })
}

/// The version of the current module, if it will do for a request. `None` if a new one is to be fitted.
pub async fn module_for(
    read: &mut ReadTransaction,
    active: &ActiveModules,
    spec: &RequestSpec,
) -> Result<Option<i64>, Failure> {
    active.model()?;
    room_for(active, &spec.attribute)?;
    let Some(ModuleRecord { attribute: name, version, config, in_force, .. }) = active.modules.get(&spec.attribute)
    else {
        return Ok(None);
    };
    let audit = read.newest_audit(&ModuleSet(vec![*version]), name).await?;
    let checked = audit.iter().try_for_each(|audit| Terms::check(&[Terms::of(&spec.overrides, spec.limits)], audit));
    match (spec.overrides.admits(config), checked) {
        (true, Ok(())) => Ok(Some(*version)),
        _ if !in_force => Ok(None),
        (false, _) => {
            let advice = "leave out `method` and `params` to use it, or replace it with POST /v1/modules";
            Err(Code::ModuleConflict
                .because(format!("module {version} is in force for `{name}` with {config}; {advice}"))
                .into())
        }
        (true, Err(error)) => {
            let detail =
                format!("{error}. Module {version} is in force for `{name}`, and POST /v1/modules replaces it");
            Err(Failure { error: error.code.because(detail), audit: audit.map(Box::new), is_of_a_set: false })
        }
    }
}

/// The sets that have no eraser, among those of the users of `request`, or of all users.
pub async fn missing_sets(read: &mut ReadTransaction, request: Option<&Request>) -> Result<Vec<ModuleSet>> {
    let active_modules = read.active_modules().await?;
    let Some(model_version) = active_modules.model_version else { return Ok(Vec::new()) };
    let wanted = wanted(&read.sets_in_use(request, None).await?);
    let fitted = read.fitted_sets(model_version).await?;
    Ok(wanted.iter().filter_map(|set| active_modules.set_of(set)).filter(|set| !fitted.contains(set)).collect())
}

/// Refuses a module that was fitted for another model, from whose vectors it would erase nothing.
pub fn check_same_model(module: &ModuleRecord, model_version: i64) -> Result<()> {
    match module.model_version == model_version {
        true => Ok(()),
        false => Err(Code::WrongModel.because(format!(
            "module {} was trained for model {}, and model {model_version} is active; POST /v1/modules trains one for it",
            module.version, module.model_version
        ))),
    }
}

pub fn room_for(active_modules: &ActiveModules, attribute: &AttributeName) -> Result<()> {
    let others =
        active_modules.in_force().map(|module| &module.attribute).filter(|name| *name != attribute).collect_vec();
    if others.len() < MAX_ATTRIBUTES {
        return Ok(());
    }
    let detail =
        format!("at most {MAX_ATTRIBUTES} attributes can be in force, and these are: {}", others.iter().join(", "));
    Err(Code::TooManyAttributes.because(detail))
}
