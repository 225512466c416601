//! The served vectors of one snapshot, for an index that lives elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, Utc};
use itertools::Itertools;
use serde::Serialize;

use super::Snapshot;
use super::coverage::Coverage;
use crate::dataset::{AttributeName, ItemId, UserDigest, UserId};
use crate::error::{Code, Result};
use crate::formats::Vectors;
use crate::models::Rule;
use crate::numeric::Matrix;
use crate::store::{Actor, CoverageChange, EventKind, Read, Store, Window};

pub struct Export {
    pub users: Vectors,
    /// Without hidden items, and those that the model does not know.
    pub items: Vectors,
    pub item_biases: Option<Vectors>,
    pub manifest: Manifest,
}

#[derive(Serialize)]
pub struct Manifest {
    pub format_version: u32,
    pub created_at: DateTime<Utc>,
    /// Pass it as `--since` next time.
    pub revision: i64,
    pub since: Option<i64>,
    pub model_version: i64,
    pub model_checksum: String,
    /// The modules that any of the vectors went through.
    pub modules: Vec<ExportedModule>,
    pub metric: Metric,
    pub dimensions: usize,
    pub users: usize,
    /// Since `since`. An index must drop these.
    pub deleted_users: Vec<UserId>,
    /// These get the popular list. An index must drop these too.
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

/// What it takes to tell whose vector has changed since a revision.
struct Earlier {
    revision: i64,
    coverage: Coverage,
    new_model: bool,
    new_modules: BTreeSet<AttributeName>,
}

impl Earlier {
    async fn read(read: &mut Read, now: &Snapshot, revision: i64) -> Result<Self> {
        let mut coverage = now.coverage().clone();
        for change in read.coverage_since(revision).await? {
            coverage.apply(CoverageChange { before: change.after, after: change.before, ..change });
        }
        let mut since = async |kind| {
            let events = read.events(Some(kind), Window::ALL).await?.items;
            Result::<_>::Ok(events.into_iter().filter(|event| event.revision > revision).collect_vec())
        };
        let new_model = !since(EventKind::ModelActivated).await?.is_empty();
        let new_modules =
            since(EventKind::ModuleActivated).await?.into_iter().filter_map(|event| event.subject.attribute);
        Ok(Self { revision, coverage, new_model, new_modules: new_modules.collect() })
    }

    fn differs(&self, now: &Snapshot, user: UserDigest) -> bool {
        let standing = now.coverage().standing(Some(user));
        self.new_model
            || standing != self.coverage.standing(Some(user))
            || standing.erased.iter().any(|&name| self.new_modules.contains(name))
    }
}

impl Export {
    /// With `since`, only the users whose vector may have changed after that revision.
    pub async fn take(store: &Store, actor: &Actor, since: Option<i64>) -> Result<Self> {
        let mut write = store.write(actor).await?;
        write.lineup().await?.model()?;
        let now = write.state().await?.revision;
        if let Some(since) = since.filter(|&since| since > now) {
            return Err(Code::InvalidParameter
                .because(format!("--since {since} is ahead of the database, which is at revision {now}")));
        }
        write.forget_old_ids().await?;
        write.log_export().await?;
        write.commit().await?;

        let mut read = store.read().await?;
        let snapshot = Snapshot::default().advance(&mut read).await?;
        let (model, lineup, known) = (snapshot.model()?, read.lineup().await?, read.user_keys().await?);
        let model_checksum = read.model(lineup.model()?).await?.checksum;
        let (earlier, deletions) = match since {
            Some(since) => {
                (Some(Earlier::read(&mut read, &snapshot, since).await?), read.deletions_since(since).await?)
            }
            None => (None, Vec::new()),
        };
        let first_export =
            read.events(Some(EventKind::VectorsExported), Window { limit: 1, ..Window::ALL }).await?.items.pop();
        if deletions.iter().any(|deletion| {
            deletion.id.is_none() && first_export.as_ref().is_some_and(|event| event.revision < deletion.revision)
        }) {
            let detail = "a user was deleted after that revision and over 30 days ago, and their id is gone; rebuild the index from a full export";
            return Err(Code::InvalidParameter.because(detail));
        }
        drop(read);

        let (mut ids, mut values, mut users_without_vector, mut used) =
            (Vec::new(), Vec::new(), Vec::new(), BTreeSet::new());
        for (id, &(key, changed)) in known.iter().sorted_unstable_by_key(|(_, (key, _))| key) {
            let refolded = |earlier: &Earlier| changed > earlier.revision && model.base_vector(key).is_none();
            if earlier.as_ref().is_some_and(|earlier| !refolded(earlier) && !earlier.differs(&snapshot, id.digest())) {
                continue;
            }
            match snapshot.embedding(id.clone()) {
                Ok(embedding) => {
                    ids.push(id.as_str().to_owned());
                    values.extend(embedding.vector);
                    used.extend(embedding.erased);
                }
                Err(error) if error.code == Code::Corrupt => return Err(error),
                Err(_) => users_without_vector.push(id.clone()),
            }
        }

        let (scorer, all) = (model.scorer(), snapshot.catalogue().items());
        let shown = all.iter().filter(|item| !item.hidden && scorer.knows(item.key)).collect_vec();
        let of_items = |matrix: &Matrix| Vectors {
            ids: shown.iter().map(|item| item.item_id.as_str().to_owned()).collect(),
            matrix: matrix.select(shown.iter().map(|item| item.key.row())),
        };
        let modules = used.into_iter().map(|one| ExportedModule {
            checksum: lineup.modules[&one.attribute].checksum.clone(),
            attribute: one.attribute,
            module_version: one.module_version,
        });
        // An id that came back is in one of the other lists.
        let deleted = deletions.into_iter().filter_map(|deletion| deletion.id).filter(|id| !known.contains_key(id));
        let manifest = Manifest {
            format_version: 1,
            created_at: Utc::now(),
            revision: snapshot.revision(),
            since,
            model_version: lineup.model()?,
            model_checksum,
            modules: modules.collect(),
            metric: match scorer.rule() {
                Rule::Dot => Metric::Dot,
                Rule::Biased(_) => Metric::DotPlusItemBias,
                Rule::Ncf(_) | Rule::Script(_) => Metric::Head,
            },
            dimensions: model.width(),
            users: ids.len(),
            deleted_users: deleted.sorted().dedup().collect(),
            users_without_vector,
            hidden_items: all.iter().filter(|item| item.hidden).map(|item| item.item_id.clone()).collect(),
            files: BTreeMap::new(),
        };
        Ok(Self {
            users: Vectors { matrix: Matrix::new(ids.len(), model.width(), values), ids },
            items: of_items(scorer.items()),
            item_biases: scorer.biases().map(|biases| of_items(&Matrix::new(biases.len(), 1, biases.to_vec()))),
            manifest,
        })
    }
}
