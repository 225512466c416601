//! Reads, at one revision, everything that a change needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::audit::Limits;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::{Eraser, ModuleConfig, Overrides};
use recuse_core::error::{Code, Error, Result};
use recuse_erasure::Concept;
use recuse_store::{ActiveModules, AttributeRecord, Combination, Horizon, ModuleRecord, ReadTransaction, State};

use super::sample::Sample;
use crate::data::census_of;

/// Each subset of the attributes needs a guard of its own.
const MAX_ATTRIBUTES: usize = 6;

#[derive(Clone, Debug)]
pub enum Change {
    TrainModule { attribute: AttributeName, overrides: Box<Overrides>, limits: Limits },
    ActivateModule(i64),
    ActivateModel(i64),
}

/// Where an attribute's module will come from.
pub enum Origin {
    Stored {
        version: i64,
        config: Box<ModuleConfig>,
        eraser: Arc<Eraser>,
    },
    /// A module with corrupt weights. It stays active, so its users keep the popular list, but joins no combination.
    Damaged {
        version: i64,
    },
    Trained {
        overrides: Box<Overrides>,
        limits: Vec<Limits>,
    },
}

pub struct Plan {
    /// The active model and modules when the plan was made.
    pub found: ActiveModules,
    pub state: State,
    pub horizon: Horizon,
    pub model_version: i64,
    pub sample: Sample,
    /// The attributes that are trained, with their classes as they are now.
    pub counted: Vec<AttributeRecord>,
    /// The modules that will be active after the change.
    pub slots: BTreeMap<AttributeName, Origin>,
    /// The combinations that have nothing fitted yet.
    pub unfitted: Vec<Vec<AttributeName>>,
    /// For every attribute whose module is not damaged.
    pub concepts: BTreeMap<AttributeName, Concept>,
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

impl Plan {
    pub async fn read(read: &mut ReadTransaction, change: &Change) -> Result<Self> {
        let found = read.active_modules().await?;
        let model_version = match change {
            Change::ActivateModel(version) => *version,
            _ => found.model()?,
        };
        let mut attributes = found.modules.keys().cloned().collect_vec();
        match change {
            Change::TrainModule { attribute, .. } => attributes.push(attribute.clone()),
            Change::ActivateModule(version) => attributes.push(read.module(*version).await?.attribute),
            Change::ActivateModel(_) => {}
        }
        let sample = Sample::read(read, model_version, &attributes.into_iter().unique().collect_vec()).await?;

        let mut plan = Self {
            found,
            state: read.state().await?,
            horizon: read.horizon().await?,
            model_version,
            sample,
            counted: Vec::new(),
            slots: BTreeMap::new(),
            unfitted: Vec::new(),
            concepts: BTreeMap::new(),
        };

        match change {
            Change::TrainModule { attribute, overrides, limits } => {
                plan.train(read, attribute, Overrides::clone(overrides), Some(*limits)).await?;
                plan.keep_others(read, attribute).await?;
            }
            Change::ActivateModule(version) => {
                let module = read.module(*version).await?;
                check_same_model(&module, model_version)?;
                plan.keep(read, &module).await?;
                plan.keep_others(read, &module.attribute).await?;
            }
            Change::ActivateModel(_) if plan.found.model_version == Some(model_version) => {
                for module in plan.found.modules.clone().values() {
                    plan.keep_if_intact(read, module).await?;
                }
            }
            Change::ActivateModel(_) => {
                for module in plan.found.in_force().cloned().collect_vec() {
                    let refit = plan.train(read, &module.attribute, module.config.as_overrides(), None).await;
                    refit.map_err(|error| blocks_the_model(&module.attribute, error))?;
                }
            }
        }
        plan.find_unfitted(read).await?;
        Ok(plan)
    }

    /// Plans a new module for `name`. It must meet the limits of every active request, and `own`.
    async fn train(
        &mut self,
        read: &mut ReadTransaction,
        name: &AttributeName,
        overrides: Overrides,
        own: Option<Limits>,
    ) -> Result<()> {
        let mut limits = read.limits_in_force(name).await?;
        // Where requests are active, they say how much loss is acceptable, and the default does not.
        limits.extend(own.filter(|own| limits.is_empty() || *own != Limits::default()));
        self.concepts.insert(name.clone(), Concept::Labelled(self.sample.classes(read, name).await?));
        let record = read.attribute(name).await?;
        let census = census_of(read, name, &record.definition, &self.sample.labels[name]).await?;
        self.counted.push(AttributeRecord { census, ..record });
        self.slots.insert(name.clone(), Origin::Trained { overrides: overrides.into(), limits });
        Ok(())
    }

    /// Plans to keep a stored module. If its attribute has too few labels now, the concept that was stored with it stands in.
    async fn keep(&mut self, read: &mut ReadTransaction, module: &ModuleRecord) -> Result<()> {
        let ModuleRecord { attribute, version, config, .. } = module.clone();
        let eraser = Arc::new(read.load_eraser(version, self.sample.model.dim()).await?);
        let concept = match self.sample.classes(read, &attribute).await {
            Err(error) if error.code == Code::TooFewLabels => {
                Concept::Stored(read.load_joint(&Combination(vec![version]), self.sample.model.dim()).await?.concept)
            }
            classes => Concept::Labelled(classes?),
        };
        self.concepts.insert(attribute.clone(), concept);
        self.slots.insert(attribute, Origin::Stored { version, config: config.into(), eraser });
        Ok(())
    }

    /// Like `keep`, but tolerates corrupt weights, so that one damaged module blocks no change to another.
    async fn keep_if_intact(&mut self, read: &mut ReadTransaction, module: &ModuleRecord) -> Result<()> {
        match self.keep(read, module).await {
            Err(error) if error.code == Code::Corrupt && module.in_force => {
                self.slots.insert(module.attribute.clone(), Origin::Damaged { version: module.version });
            }
            Err(error) if error.code == Code::Corrupt => {
                tracing::warn!(version = module.version, %error, "an idle module is retired")
            }
            kept => kept?,
        }
        Ok(())
    }

    /// Keeps the other attributes' modules: all that are in force, then idle ones, newest first, while there is room.
    async fn keep_others(&mut self, read: &mut ReadTransaction, changed: &AttributeName) -> Result<()> {
        room_for(&self.found, changed)?;
        let others = self.found.modules.values().filter(|module| module.attribute != *changed).cloned();
        for module in others.sorted_by_key(|module| (!module.in_force, -module.version)).take(MAX_ATTRIBUTES - 1) {
            self.keep_if_intact(read, &module).await?;
        }
        Ok(())
    }

    async fn find_unfitted(&mut self, read: &mut ReadTransaction) -> Result<()> {
        let stored = |name: &AttributeName| match self.slots[name] {
            Origin::Stored { version, .. } | Origin::Damaged { version } => Some(version),
            Origin::Trained { .. } => None,
        };
        for names in self.concepts.keys().cloned().powerset().skip(1).collect_vec() {
            match names.iter().map(stored).collect::<Option<_>>().map(Combination) {
                Some(combination) if read.has_joint(&combination).await? => {}
                _ => self.unfitted.push(names),
            }
        }
        Ok(())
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

fn blocks_the_model(name: &AttributeName, error: Error) -> Error {
    if error.code != Code::TooFewLabels {
        return error;
    }
    let advice = "Add labels, or withdraw its requests, and activate the model again";
    error.code.because(format!("`{name}` is in force and cannot be refitted for this model: {error}. {advice}"))
}
