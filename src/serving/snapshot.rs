use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;
use utoipa::ToSchema;

use super::catalogue::{Catalogue, User};
use super::coverage::Coverage;
use crate::dataset::{AttributeName, ItemKey, UserDigest, UserId, UserKey};
use crate::erasure::{Served, Stack};
use crate::error::{Code, Error, Result};
use crate::models::Model;
use crate::numeric::mix;
use crate::store::{Combination, Read, State};

/// Everything that an answer depends on, at one revision. Parts that did not change are shared.
#[derive(Clone, Default)]
pub struct Snapshot {
    state: State,
    catalogue: Catalogue,
    /// `None` also if the active model is damaged.
    model: Option<Arc<Model>>,
    erasures: Arc<Erasures>,
    coverage: Coverage,
    /// Why the coverage may be out of date. No vector is served then.
    stale: Option<Error>,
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
        let mut next = if read.has_passed(self.state).await? { self.clone() } else { Self::default() };
        let known = std::mem::replace(&mut next.state, state);
        if state.data_revision != known.data_revision {
            next.catalogue.catch_up(read, known.revision).await?;
        }
        if let Some(version) = state.model_version.filter(|_| state.modules_revision != known.modules_revision) {
            if state.model_version != known.model_version || next.model.is_none() {
                next.model = intact(read.load_model(version).await)?.map(Arc::new);
            }
            if let Some(model) = &next.model {
                next.erasures = Arc::new(Erasures::load(read, model.width()).await?);
            }
        }
        if state.coverage_revision != known.coverage_revision {
            read.coverage_since(known.revision).await?.into_iter().for_each(|change| next.coverage.apply(change));
        }
        Ok(Self { stale: None, ..next })
    }

    /// A copy for when the database cannot be asked, which is good for popular lists only.
    pub(super) fn stale(&self, error: Error) -> Self {
        Self { stale: Some(error), ..self.clone() }
    }

    pub(super) fn state(&self) -> State {
        self.state
    }

    pub fn revision(&self) -> i64 {
        self.state.revision
    }

    pub fn model_version(&self) -> Option<i64> {
        self.state.model_version
    }

    pub fn model(&self) -> Result<&Arc<Model>> {
        self.stale.clone().map_or(Ok(()), Err)?;
        self.model.as_ref().ok_or_else(|| match self.state.model_version {
            None => Code::NoModel.because("no model is active; run `recuse train` first"),
            Some(version) => Code::Corrupt.because(format!("model {version} is damaged; train or activate another")),
        })
    }

    /// Whether the active model, a current module or a guard failed its checks.
    pub fn is_damaged(&self) -> bool {
        let whole = self.model.is_some() && self.erasures.stacks.len() == 1 << self.erasures.modules.len();
        self.state.model_version.is_some() && !whole
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub(super) fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// The modules in force for a user; for `None`, for anyone whom no request lists.
    pub fn erased(&self, user: Option<UserDigest>) -> Result<Vec<Erased>> {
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

    pub fn listed_users(&self) -> impl Iterator<Item = UserDigest> {
        self.coverage.listed()
    }

    pub fn stack(&self, erased: &[Erased]) -> Result<&Stack> {
        let combination = Combination(erased.iter().map(|one| one.module_version).collect());
        let damaged =
            || Code::Corrupt.because("a module that covers this user is damaged; replace it with POST /v1/modules");
        self.erasures.stacks.get(&combination).ok_or_else(damaged)
    }

    /// The only way to a vector: the model's own, or one folded in from the `stored` history or from a `session`.
    pub(super) fn served(
        &self,
        user: Option<UserDigest>,
        stored: Option<&User>,
        session: Option<&[ItemKey]>,
    ) -> Result<(Served, Vec<Erased>)> {
        let (model, erased) = (self.model()?, self.erased(user)?);
        let (stack, stored) = (self.stack(&erased)?, stored.filter(|_| session.is_none()));
        if let Some((key, base)) = stored.and_then(|user| Some((user.key, model.base_vector(user.key)?))) {
            return Ok((stack.apply(key, base), erased));
        }
        let history = session.or(stored.map(|user| &user.history[..])).unwrap_or_default();
        let base = model.folded_vector(stored.map(|user| user.key), history);
        let base = base.ok_or_else(|| Code::NoVector.because("the active model has no vector for this user"))?;
        // `dp` draws its noise by key, and the same noise on two vectors would cancel. No user's key is this high.
        let key = base.iter().fold(0, |hash, value| mix(hash, value.to_bits().into())) as u32 | 1 << 31;
        Ok((stack.apply(UserKey(key), &base), erased))
    }

    pub fn embedding(&self, user_id: UserId) -> Result<Embedding> {
        let digest = user_id.digest();
        let (served, erased) = self.served(Some(digest), self.catalogue.user(digest), None)?;
        Ok(Embedding { user_id, vector: served.into_vector(), model_version: self.state.model_version, erased })
    }
}
