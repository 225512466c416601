//! Keeps a replica current.
//!
//! One task owns the snapshot and the cached users. Each answer asks it, and is given the result of a revision read that
//! *began after it asked*, so nothing that committed earlier can be missed. Answers that ask while a
//! read is under way share the next one. The same read brings their users, if those are not cached.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use itertools::Itertools;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{ChangedUser, DirectReader, Store};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::model_loader::ModelLoader;
use super::snapshot::Snapshot;
use super::user::Person;
use super::user_cache::UserCache;
use crate::keys::KeyRing;

const REVISION_TIMEOUT: Duration = Duration::from_secs(3);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// How long an answer waits for changes to load. After one timeout, `OUTAGE_PATIENCE` applies.
const PATIENCE: Duration = Duration::from_secs(10);
const OUTAGE_PATIENCE: Duration = Duration::from_millis(500);
const BRIEF_PATIENCE: Duration = Duration::from_millis(200);
const MAX_WAITING: usize = 4096;

struct Ask {
    people: Vec<Person>,
    reply: oneshot::Sender<(Arc<Snapshot>, Vec<Person>)>,
}

#[derive(Clone)]
pub struct Live {
    asks: mpsc::Sender<Ask>,
    latest: watch::Receiver<Arc<Snapshot>>,
    answers: Arc<AtomicU64>,
}

impl Live {
    /// Loads the first snapshot. The task ends with the last clone.
    pub async fn start(store: Store, keys: Arc<KeyRing>, cached_users: usize) -> Result<Self> {
        let first = Snapshot::default().advance(&mut store.read().await?).await?;
        keys.current().await?;
        let source = Source {
            reader: store.direct_reader(),
            loader: ModelLoader::aside(store.clone()),
            store: store.apart(),
            keys,
        };
        let (asks, receiver) = mpsc::channel(MAX_WAITING);
        let (publisher, latest) = watch::channel(Arc::new(first));
        tokio::spawn(keep(source, publisher, UserCache::new(cached_users), receiver));
        Ok(Self { asks, latest, answers: Arc::default() })
    }

    /// How often it has been asked for a snapshot.
    pub fn answers(&self) -> u64 {
        self.answers.load(Ordering::Relaxed)
    }

    /// The last snapshot loaded, without a database read. No answer has had a newer one, but it may be out of date.
    pub fn latest(&self) -> Arc<Snapshot> {
        self.latest.borrow().clone()
    }

    /// An up-to-date snapshot. If the database cannot be read, a stale one, which serves no vector.
    pub async fn current(&self) -> Arc<Snapshot> {
        self.current_for(Vec::new()).await.0
    }

    /// Like `current`, but falls back to `latest` rather than wait while a large change loads.
    pub async fn current_or_latest(&self) -> Arc<Snapshot> {
        timeout(BRIEF_PATIENCE, self.current()).await.unwrap_or_else(|_| self.latest())
    }

    pub async fn current_for_one(&self, id: UserId) -> (Arc<Snapshot>, Person) {
        let (snapshot, mut people) = self.current_for(vec![id]).await;
        (snapshot, people.remove(0))
    }

    /// Like `current`, and also looks up a person for each id, in order.
    pub async fn current_for(&self, ids: Vec<UserId>) -> (Arc<Snapshot>, Vec<Person>) {
        self.answers.fetch_add(1, Ordering::Relaxed);
        let unknown = || ids.iter().map(|id| Person::new(id.clone(), None)).collect();
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.asks.send(Ask { people: unknown(), reply }).await;
        let gone = || Snapshot::default().stale(Code::Internal.because("the snapshot task has stopped")).into();
        answer.await.unwrap_or_else(|_| (gone(), unknown()))
    }
}

async fn keep(
    mut source: Source,
    latest: watch::Sender<Arc<Snapshot>>,
    mut cache: UserCache,
    mut receiver: mpsc::Receiver<Ask>,
) {
    let mut snapshot = latest.borrow().clone();
    let mut waiting = Vec::new();
    let mut stale = None;
    while receiver.recv_many(&mut waiting, MAX_WAITING).await > 0 {
        people(&mut waiting).for_each(|person| cache.look_up(person));
        let asked = people(&mut waiting).map(|person| person.clone()).collect_vec();
        let mut attempt = std::pin::pin!(source.refresh(snapshot.clone(), &asked));
        let outcome = loop {
            if let Ok(outcome) = timeout(if stale.is_some() { OUTAGE_PATIENCE } else { PATIENCE }, &mut attempt).await {
                break outcome;
            }
            let stale = stale.get_or_insert_with(|| {
                tracing::warn!("serving only popular lists until the changes are loaded");
                Arc::new(snapshot.stale(Code::Unavailable.because("this replica is catching up with the database")))
            });
            waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()));
            people(&mut waiting).for_each(|person| cache.look_up(person));
            answer(&mut waiting, stale);
        };
        match outcome {
            Ok(refreshed) => {
                stale.take().inspect(|_| tracing::info!("this replica is current again"));
                snapshot = refreshed.apply(&mut cache, &mut waiting);
                latest.send_replace(snapshot.clone());
            }
            Err(error) if stale.is_none() => {
                tracing::error!(%error, "serving only popular lists");
                stale = Some(Arc::new(snapshot.stale(error)));
            }
            Err(_) => {}
        }
        answer(&mut waiting, stale.as_ref().unwrap_or(&snapshot));
    }
}

fn people(waiting: &mut [Ask]) -> impl Iterator<Item = &mut Person> {
    waiting.iter_mut().flat_map(|ask| &mut ask.people)
}

fn answer(waiting: &mut Vec<Ask>, snapshot: &Arc<Snapshot>) {
    // A client that hung up no longer listens.
    waiting.drain(..).for_each(|ask| drop(ask.reply.send((snapshot.clone(), ask.people))));
}

struct Source {
    store: Store,
    reader: DirectReader,
    loader: ModelLoader,
    keys: Arc<KeyRing>,
}

struct Refreshed {
    snapshot: Arc<Snapshot>,
    /// The users who changed since the previous snapshot. `None` is everyone.
    changed: Option<Vec<ChangedUser>>,
    /// The requested users who had to be read, because they were not cached or had changed.
    read: Vec<Person>,
}

impl Source {
    async fn refresh(&mut self, snapshot: Arc<Snapshot>, asked: &[Person]) -> Result<Refreshed> {
        let late = |_| Code::Unavailable.because("the database did not answer in time");
        let is_settled = snapshot.model_version() == snapshot.state().model_version || self.loader.is_at_work();
        if is_settled {
            let missing = ids_of(asked, |person| person.stored.is_none());
            let trip = self.reader.read_at(snapshot.state(), &missing, snapshot.model_version());
            if let Some(found) = timeout(REVISION_TIMEOUT, trip).await.map_err(late)?? {
                return Ok(Refreshed {
                    read: snapshot.people_of(&missing, found),
                    changed: Some(Vec::new()),
                    snapshot,
                });
            }
        }
        timeout(LOAD_TIMEOUT, self.catch_up(&snapshot, asked)).await.map_err(late)?
    }

    async fn catch_up(&mut self, old: &Snapshot, asked: &[Person]) -> Result<Refreshed> {
        let mut read = self.store.read().await?;
        let (snapshot, changed) = old.advance_with(&mut read, &mut self.loader).await?;
        // An answer checks its key against the ring without a trip, so the ring must be as new as the snapshot.
        if changed.is_none() || snapshot.state().coverage_revision != old.state().coverage_revision {
            self.keys.current().await?;
        }

        let digests: Option<HashSet<UserDigest>> =
            changed.as_ref().map(|users| users.iter().map(|user| user.digest).collect());
        let has_changed = |person: &Person| digests.as_ref().is_none_or(|digests| digests.contains(&person.digest));
        let wanted = ids_of(asked, |person| person.stored.is_none() || has_changed(person));
        Ok(Refreshed { read: snapshot.people(&mut read, &wanted).await?, changed, snapshot: snapshot.into() })
    }
}

fn ids_of(people: &[Person], wanted: impl Fn(&Person) -> bool) -> Vec<UserId> {
    people
        .iter()
        .filter(|person| wanted(person))
        .unique_by(|person| person.digest)
        .map(|person| person.id.clone())
        .collect()
}

impl Refreshed {
    fn apply(self, cache: &mut UserCache, waiting: &mut [Ask]) -> Arc<Snapshot> {
        cache.forget(self.changed.as_deref());
        self.read.iter().for_each(|person| cache.keep(person));
        let read: HashMap<UserDigest, &Person> = self.read.iter().map(|person| (person.digest, person)).collect();
        for person in people(waiting) {
            read.get(&person.digest).inspect(|fresh| person.stored.clone_from(&fresh.stored));
        }
        self.snapshot
    }
}
