//! The served vectors of one snapshot, for an index that lives elsewhere.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::zip;

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::{AttributeName, ItemId, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Matrix;
use recuse_formats::Vectors;
use recuse_models::ScoreFunction;
use recuse_store::{Actor, CoverageChange, Deletion, EventKind, ID_RETENTION, ReadTransaction, StampedId, Store};
use serde::Serialize;

use super::catalogue::Catalogue;
use super::coverage::Coverage;
use super::item_side::ItemSide;
use super::resolve::Audience;
use super::snapshot::Snapshot;
use super::user::Person;
use crate::data::{IfBusy, tally_if_due};

const USERS_PER_READ: usize = 5000;

pub struct Export {
    pub users: Vectors,
    /// The item vectors, without hidden items and items that the model does not know.
    pub items: Vectors,
    pub item_biases: Option<Vectors>,
    pub manifest: Manifest,
}

#[derive(Serialize)]
pub struct Manifest {
    pub format_version: u32,
    pub created_at: DateTime<Utc>,
    /// The revision exported. Pass it as `--since` next time.
    pub revision: i64,
    pub since: Option<i64>,
    pub model_version: i64,
    pub model_checksum: String,
    /// The modules that any of the vectors went through.
    pub modules: Vec<ExportedModule>,
    pub metric: Metric,
    pub dimensions: usize,
    pub users: usize,
    /// The users deleted after `since`. An index must drop them.
    pub deleted_users: Vec<UserId>,
    /// The users who get the popular list. An index must drop them too.
    pub users_without_vector: Vec<UserId>,
    pub hidden_items: Vec<ItemId>,
    /// Each file's name and SHA-256.
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct ExportedModule {
    attribute: AttributeName,
    module_version: i64,
    checksum: String,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Dot,
    DotPlusItemBias,
    /// The vectors mean nothing without the model's own scorer.
    Head,
}

impl Metric {
    fn of(score_function: &ScoreFunction) -> Self {
        match score_function {
            ScoreFunction::Dot => Self::Dot,
            ScoreFunction::Biased(_) => Self::DotPlusItemBias,
            ScoreFunction::Ncf(_) | ScoreFunction::Script(_) => Self::Head,
        }
    }
}

/// What it takes to tell whose vector has changed since a revision.
struct Earlier {
    revision: i64,
    /// Rows that changed after the revision have a higher stamp than this.
    stamp: i64,
    coverage: Coverage,
    /// Another model went live, or the settings changed, which may give the events other weights.
    new_model: bool,
    new_modules: BTreeSet<AttributeName>,
    /// Erasers were stored, so a user with several attributes may have left a larger set, or the popular list, for their own.
    new_sets: bool,
}

impl Earlier {
    async fn read(read: &mut ReadTransaction, now: &Snapshot, revision: i64) -> Result<Self> {
        let mut coverage = now.coverage().clone();
        let undone = |change: CoverageChange| CoverageChange { before: change.after, after: change.before, ..change };
        let changes = read.coverage_since(revision).await?.into_iter().map(undone).collect();
        coverage.change(read, changes, Vec::new()).await?;
        let mut since = async |kind| {
            let events = read.events_of(kind).await?;
            Result::<_>::Ok(events.into_iter().filter(|event| event.revision > revision).collect_vec())
        };
        let new_model =
            !since(EventKind::ModelActivated).await?.is_empty() || !since(EventKind::SettingsChanged).await?.is_empty();
        let new_modules =
            since(EventKind::ModuleActivated).await?.into_iter().filter_map(|event| event.subject.attribute);
        let new_modules: BTreeSet<_> = new_modules.collect();
        let new_sets = !new_modules.is_empty() || !since(EventKind::EraserStored).await?.is_empty();
        Ok(Self { revision, stamp: read.last_stamp_at(revision).await?, coverage, new_model, new_modules, new_sets })
    }

    fn differs(&self, now: &Snapshot, id: &StampedId) -> bool {
        let user = id.id.digest();
        let coverage = now.coverage().of(Some(user));
        self.new_model
            || id.relinked > self.revision
            || coverage != self.coverage.of(Some(user))
            || (self.new_sets && coverage.erased.len() > 1)
            || coverage.erased.iter().any(|&name| self.new_modules.contains(name))
    }
}

impl Export {
    /// Exports the served vectors, under every id of each person. With `since`, only the users whose vector may have changed after that revision.
    pub async fn take(store: &Store, actor: &Actor, since: Option<i64>) -> Result<Self> {
        log_export(store, actor, since).await?;
        // Otherwise the next export would repeat everyone who has clicks now.
        tally_if_due(store, IfBusy::Skip).await?;

        let mut read = store.read().await?;
        let snapshot = Snapshot::default().advance(&mut read).await?;
        let item_side = snapshot.item_side()?;
        let active_modules = read.active_modules().await?;
        let model = read.model(active_modules.model()?).await?;
        let known = read.stamped_ids().await?;
        let (earlier, deleted) = match since {
            Some(since) => {
                (Some(Earlier::read(&mut read, &snapshot, since).await?), deleted_ids(&mut read, since).await?)
            }
            None => (None, Vec::new()),
        };
        let may_have_moved =
            snapshot.has_new_items() && since.is_some_and(|since| snapshot.state().data_revision > since);
        let mut users = ServedUsers::default();
        for part in known.chunks(USERS_PER_READ) {
            let is_new = |user: &StampedId| earlier.as_ref().is_none_or(|earlier| earlier.differs(&snapshot, user));
            let has_clicked = |user: &StampedId| earlier.as_ref().is_some_and(|earlier| user.stamp > earlier.stamp);
            let candidates =
                part.iter().filter(|user| may_have_moved || is_new(user) || has_clicked(user)).collect_vec();
            let people =
                snapshot.people(&mut read, &candidates.iter().map(|user| user.id.clone()).collect_vec()).await?;
            for (_, person) in zip(candidates, people).filter(|(user, person)| {
                is_new(user) || (!person.has_own_vector() && (has_clicked(user) || snapshot.rests_on_new_items(person)))
            }) {
                users.add(&snapshot, person)?;
            }
        }
        drop(read);

        let known: HashSet<&UserId> = known.iter().map(|user| &user.id).collect();
        let vectors =
            Vectors { matrix: Matrix::new(users.ids.len(), snapshot.dim()?, users.values), ids: users.ids.into() };
        let (items, item_biases) = item_vectors(snapshot.catalogue(), item_side);

        let modules = users.modules.into_iter().map(|one| ExportedModule {
            checksum: active_modules.modules[&one.attribute].checksum.clone(),
            attribute: one.attribute,
            module_version: one.module_version,
        });
        let hidden_items = snapshot.catalogue().items().iter().filter(|item| item.hidden);
        let manifest = Manifest {
            format_version: 1,
            created_at: Utc::now(),
            revision: snapshot.revision(),
            since,
            model_version: model.version,
            model_checksum: model.checksum,
            modules: modules.collect(),
            metric: Metric::of(item_side.score_function()),
            dimensions: vectors.matrix.dim(),
            users: vectors.matrix.rows(),
            // An id that came back is in one of the other lists.
            deleted_users: deleted.into_iter().filter(|id| !known.contains(id)).sorted().dedup().collect(),
            users_without_vector: users.without_vector,
            hidden_items: hidden_items.map(|item| item.item_id.clone()).collect(),
            files: BTreeMap::new(),
        };
        let mut write = store.write(actor).await?;
        write.record_export(manifest.revision).await?;
        write.commit().await?;
        Ok(Self { users: vectors, items, item_biases, manifest })
    }
}

async fn log_export(store: &Store, actor: &Actor, since: Option<i64>) -> Result<()> {
    let mut write = store.write(actor).await?;
    let model_version = write.active_modules().await?.model()?;
    let now = write.state().await?.revision;
    if let Some(since) = since.filter(|&since| since > now) {
        let detail = format!("--since {since} is ahead of the database, which is at revision {now}");
        return Err(Code::InvalidParameter.because(detail));
    }
    if let Some(since) = since
        && !write.was_exported(since).await?
    {
        return Err(Code::InvalidParameter.because(format!(
            "this database made no export at revision {since}; if it was restored from a backup since, rebuild the index from a full export"
        )));
    }
    write.forget_old_ids().await?;
    write.log_export(EventKind::VectorsExported, model_version);
    write.commit().await
}

/// The ids deleted after `since`. Fails if one that an earlier export may hold has been forgotten.
async fn deleted_ids(read: &mut ReadTransaction, since: i64) -> Result<Vec<UserId>> {
    let deletions = read.deletions_since(since).await?;
    let first_export = read.first_event(EventKind::VectorsExported).await?.map_or(i64::MAX, |event| event.revision);
    let kept_since = read.current_time().await? - ID_RETENTION;
    let is_forgotten = |deletion: &Deletion| deletion.id.is_none() && deletion.record.at < kept_since;
    if deletions.iter().any(|deletion| is_forgotten(deletion) && first_export < deletion.revision) {
        return Err(Code::InvalidParameter.because(
            "a user was deleted after that revision and over 30 days ago, and their id is gone; \
             rebuild the index from a full export",
        ));
    }
    Ok(deletions.into_iter().filter_map(|deletion| deletion.id).collect())
}

#[derive(Default)]
struct ServedUsers {
    ids: Vec<String>,
    values: Vec<f32>,
    without_vector: Vec<UserId>,
    /// The modules that any of the vectors went through.
    modules: BTreeSet<Erased>,
}

impl ServedUsers {
    fn add(&mut self, snapshot: &Snapshot, person: Person) -> Result<()> {
        let id = person.id.clone();
        match snapshot.embedding(&Audience::User(person)) {
            Ok(embedding) => {
                self.ids.push(id.as_str().to_owned());
                self.values.extend(embedding.vector);
                self.modules.extend(embedding.erased);
            }
            Err(error) if error.code == Code::Corrupt => return Err(error),
            Err(_) => self.without_vector.push(id),
        }
        Ok(())
    }
}

/// The vectors of the items that can be listed, and their biases if the model has any.
fn item_vectors(catalogue: &Catalogue, item_side: ItemSide) -> (Vectors, Option<Vectors>) {
    let shown =
        catalogue.items().iter().filter(|item| !item.hidden && item_side.vector(item.key).is_some()).collect_vec();
    let ids = shown.iter().map(|item| item.item_id.as_str().to_owned()).collect_vec();
    let with_ids = |matrix| Vectors { ids: ids.clone().into(), matrix };
    let vectors = Matrix::from_rows(item_side.dim(), shown.iter().filter_map(|item| item_side.vector(item.key)));
    let biases = || Matrix::from_rows(1, shown.iter().map(|item| [item_side.bias(item.key)]));
    let is_biased = matches!(item_side.score_function(), ScoreFunction::Biased(_));
    (with_ids(vectors), is_biased.then(|| with_ids(biases())))
}
