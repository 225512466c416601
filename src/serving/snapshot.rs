use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::coverage::Coverage;
use crate::dataset::{AttributeName, ItemId, ItemKey, UserId};
use crate::erasure::{Served, Stack};
use crate::error::{Code, Result};
use crate::models::Model;
use crate::ranking::{Scored, Shelf, Top};
use crate::store::{Catalogue, Combination, Read, State};

/// Everything that an answer depends on, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    state: State,
    catalogue: Arc<Catalogue>,
    /// `None` also if the active model is damaged.
    model: Option<Arc<Model>>,
    erasures: Arc<Erasures>,
    coverage: Coverage,
}

#[derive(Default)]
struct Erasures {
    modules: BTreeMap<AttributeName, i64>,
    /// One for each combination of the modules, except those with a damaged part.
    stacks: HashMap<Combination, Stack>,
}

/// A module that an answer went through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct Erased {
    pub attribute: AttributeName,
    pub module_version: i64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Recommendations {
    pub user_id: UserId,
    /// Best first, without the items that the user has seen. Fewer than `k` if there are no more.
    pub items: Vec<Recommendation>,
    pub source: ListSource,
    /// The active model, if there is one.
    pub model_version: Option<i64>,
    /// Empty for the popular list, which uses no vector.
    pub erased: Vec<Erased>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Recommendation {
    pub item_id: ItemId,
    pub score: f32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListSource {
    Model,
    Popular,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Embedding {
    pub user_id: UserId,
    /// The vector as served, after every module that covers the user.
    pub vector: Vec<f32>,
    pub model_version: Option<i64>,
    pub erased: Vec<Erased>,
}

/// Damage must not stop the other users from being served, so it is logged and the part left out.
fn intact<T>(loaded: Result<T>) -> Result<Option<T>> {
    match loaded {
        Err(error) if error.code == Code::Corrupt => {
            tracing::error!(%error, "a damaged model or module is not served; its users get the popular list");
            Ok(None)
        }
        other => other.map(Some),
    }
}

impl Erasures {
    async fn load(read: &mut Read, width: usize) -> Result<Self> {
        let lineup = read.lineup().await?;
        let mut erasers = Vec::new();
        for version in lineup.versions().collect_vec() {
            erasers.extend(intact(read.load_eraser(version, width).await)?.map(|eraser| (version, Arc::new(eraser))));
        }
        let mut stacks = HashMap::from([(Combination(Vec::new()), Stack::default())]);
        for members in erasers.into_iter().powerset().skip(1) {
            let (versions, erasers) = members.into_iter().unzip();
            let combination = Combination(versions);
            if let Some(guard) = intact(read.load_guard(&combination, width).await)? {
                stacks.insert(combination, Stack::new(erasers, guard));
            }
        }
        Ok(Self { modules: lineup.modules.into_iter().map(|(name, module)| (name, module.version)).collect(), stacks })
    }
}

impl Snapshot {
    /// The snapshot of the revision that `read` sees, loading only what changed since this one.
    pub async fn advance(&self, read: &mut Read) -> Result<Self> {
        let state = read.state().await?;
        // A database that was restored from a backup has gone back in time.
        let mut next = if state.revision < self.state.revision { Self::default() } else { self.clone() };
        let known = std::mem::replace(&mut next.state, state);
        if state.data_revision != known.data_revision {
            next.catalogue = Arc::new(read.catalogue().await?);
        }
        if let Some(version) = state.model_version.filter(|_| state.modules_revision != known.modules_revision) {
            if state.model_version != known.model_version || next.model.is_none() {
                next.model = intact(read.load_model(version).await)?.map(Arc::new);
            }
            if let Some(model) = &next.model {
                next.erasures = Arc::new(Erasures::load(read, model.width()).await?);
            }
        }
        read.coverage_since(known.revision).await?.into_iter().for_each(|change| next.coverage.apply(change));
        Ok(next)
    }

    pub fn revision(&self) -> i64 {
        self.state.revision
    }

    pub fn model(&self) -> Result<&Arc<Model>> {
        self.model.as_ref().ok_or_else(|| match self.state.model_version {
            None => Code::NoModel.because("no model is active; run `recuse train` first"),
            Some(version) => Code::Corrupt.because(format!("model {version} is damaged; train or activate another")),
        })
    }

    pub fn catalogue(&self) -> &Arc<Catalogue> {
        &self.catalogue
    }

    /// The modules in force for a user; for `None`, for anyone whom no request lists.
    pub fn erased(&self, user: Option<&UserId>) -> Result<Vec<Erased>> {
        let standing = self.coverage.standing(user);
        if let Some(name) = standing.awaited {
            let detail = format!("a request asks for the popular list until `{name}` is erased, and it is not yet");
            return Err(Code::ErasurePending.because(detail));
        }
        let module = |name: &AttributeName| match self.erasures.modules.get(name) {
            Some(&module_version) => Ok(Erased { attribute: name.clone(), module_version }),
            None => Err(Code::Corrupt.because(format!("`{name}` is in force and has no module"))),
        };
        standing.erased.into_iter().map(module).collect()
    }

    pub fn listed_users(&self) -> impl Iterator<Item = &UserId> {
        self.coverage.listed()
    }

    pub fn stack(&self, erased: &[Erased]) -> Result<&Stack> {
        let combination = Combination(erased.iter().map(|one| one.module_version).collect());
        let damaged =
            || Code::Corrupt.because("a module that covers this user is damaged; replace it with POST /v1/modules");
        self.erasures.stacks.get(&combination).ok_or_else(damaged)
    }

    /// The only way from a user id to a vector.
    fn served(&self, user: &UserId) -> Result<(Served, Vec<Erased>)> {
        let (model, erased) = (self.model()?, self.erased(Some(user))?);
        let found = self.catalogue.users.get(user).and_then(|&key| Some((key, model.base_vector(key)?)));
        let (key, base) =
            found.ok_or_else(|| Code::NoVector.because("the active model has no vector for this user"))?;
        Ok((self.stack(&erased)?.apply(key, base), erased))
    }

    pub fn embedding(&self, user_id: UserId) -> Result<Embedding> {
        let (served, erased) = self.served(&user_id)?;
        Ok(Embedding { user_id, vector: served.into_vector(), model_version: self.state.model_version, erased })
    }

    /// The popular list if, for any reason, the user has no vector to serve.
    pub fn recommend(&self, user: UserId, k: usize) -> Recommendations {
        let (Ok(model), Ok((served, erased))) = (self.model(), self.served(&user)) else {
            return self.popular(user, k);
        };
        let list = {
            let mut tops = [Top::new(k, self).without(self.seen(&user))];
            model.score(&[served], &mut tops);
            let [top] = tops;
            top.finish()
        };
        self.answer(user, list, ListSource::Model, erased)
    }

    pub fn popular(&self, user: UserId, k: usize) -> Recommendations {
        let list =
            Top::new(k, self).without(self.seen(&user)).most_popular(&self.catalogue.counts, self.catalogue.active);
        self.answer(user, list, ListSource::Popular, Vec::new())
    }

    fn seen(&self, user: &UserId) -> &[ItemKey] {
        self.catalogue.users.get(user).map_or(&[], |&key| self.catalogue.histories.of(key))
    }

    fn item_id(&self, item: ItemKey) -> &ItemId {
        &self.catalogue.items[item.row()].0
    }

    fn answer(&self, user_id: UserId, list: Vec<Scored>, source: ListSource, erased: Vec<Erased>) -> Recommendations {
        let describe = |one: Scored| {
            let (item_id, title) = self.catalogue.items[one.item.row()].clone();
            Recommendation { item_id, score: one.score, title: title.filter(|title| !title.is_empty()) }
        };
        let items = list.into_iter().map(describe).collect();
        Recommendations { user_id, items, source, model_version: self.state.model_version, erased }
    }
}

impl Shelf for Snapshot {
    fn items(&self) -> usize {
        self.catalogue.items.len()
    }
    fn offers(&self, _: ItemKey) -> bool {
        true
    }
    fn order(&self, left: ItemKey, right: ItemKey) -> std::cmp::Ordering {
        self.item_id(left).cmp(self.item_id(right))
    }
}
