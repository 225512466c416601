//! The users that a fit, an audit or a comparison reads. Their number has a bound, however many users there are.

use std::collections::{BTreeMap, HashSet};

use recuse_core::audit::ItemLabel;
use recuse_core::dataset::{AttributeName, Classes, Histories, Label, UserKey, is_audit_user};
use recuse_core::error::Result;
use recuse_models::{Model, ModelVectors};
use recuse_store::{Item, ReadTransaction};

use crate::stored_model::load_model;

/// Users to sample. Three quarters are fit users, which is enough for the largest fit.
const SAMPLED_USERS: i64 = 70_000;
/// Holdout users to sample: as many as an audit ranks.
const SAMPLED_HOLDOUT_USERS: usize = 10_000;

pub struct Sample {
    /// The model, with the vectors of the sampled users only.
    pub model: Model,
    pub histories: Histories,
    pub labels: BTreeMap<AttributeName, Vec<(UserKey, Label)>>,
    /// By item key.
    pub items: Vec<ItemLabel>,
    users: Vec<UserKey>,
}

impl Sample {
    /// Samples from all users, from those labelled for each attribute, and from the holdout, which measures accuracy.
    /// Nobody whose profiling is off is among them.
    pub async fn read(read: &mut ReadTransaction, model_version: i64, attributes: &[AttributeName]) -> Result<Self> {
        let model = load_model(read, model_version).await?;
        let unprofiled = read.objectors(&AttributeName::everything()).await?;
        let mut users = read.sampled_users(SAMPLED_USERS).await?;
        let mut labels = BTreeMap::new();
        for name in attributes {
            let mut found = read.labels(name).await?;
            found.retain(|(user, _)| !unprofiled.contains(user));
            users.extend(found.iter().map(|(user, _)| user));
            labels.insert(name.clone(), found);
        }
        let ranked = model.holdout.users().into_iter().filter(|&user| is_audit_user(user)).collect::<Vec<_>>();
        users.extend(ranked.iter().step_by(ranked.len().div_ceil(SAMPLED_HOLDOUT_USERS).max(1)));
        users.retain(|user| !unprofiled.contains(user));
        users.sort_unstable();
        users.dedup();

        let mut item_counts = vec![0; read.item_count().await?];
        read.popularity_since(0).await?.iter().for_each(|one| item_counts[one.item.row()] = one.users);
        let label =
            |item: Item| ItemLabel { id: item.item_id.as_str().into(), title: item.title, categories: item.categories };
        let items = read.items_since(0).await?.into_iter().map(label).collect();
        let active_users = read.state().await?.active_users;
        let histories = read.histories_of(&users).await?.with_population(item_counts, active_users);
        Ok(Self { model: with_users(read, model, model_version, &users).await?, histories, labels, items, users })
    }

    /// Loads another model version with the vectors of the same sampled users.
    pub async fn other_model(&self, read: &mut ReadTransaction, version: i64) -> Result<Model> {
        let model = load_model(read, version).await?;
        with_users(read, model, version, &self.users).await
    }

    pub fn vectors(&self) -> ModelVectors<'_> {
        self.model.vectors(&self.histories).with_new_users()
    }

    /// The classes of `name` among the sampled users with a vector. `name` must have been passed to `read`.
    pub async fn classes(&self, read: &mut ReadTransaction, name: &AttributeName) -> Result<Classes> {
        let attribute = read.attribute(name).await?;
        let excluded = match read.settings().await?.exclude_objectors_labels {
            true => read.objectors(name).await?,
            false => HashSet::new(),
        };
        let mut labels = self.labels[name].clone();
        labels.retain(|&(user, _)| self.vectors().has(user));
        // Whether there are enough classes is decided first. Otherwise an officer could list one user after another,
        // and learn from the error whose label a small class needs.
        let classes = Classes::new(name, &attribute.definition, &labels, |user| !is_audit_user(user))?;
        let left = labels.iter().filter(|(user, _)| !excluded.contains(user)).count();
        Classes::check_count(name, left)?;
        Ok(classes.without(&excluded))
    }
}

async fn with_users(read: &mut ReadTransaction, model: Model, version: i64, users: &[UserKey]) -> Result<Model> {
    if model.follows_history() {
        return Ok(model);
    }
    let (users, samples) = read.user_vectors(version, model.dim(), users).await?;
    Ok(Model { users, samples, ..model })
}
