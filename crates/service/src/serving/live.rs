//! Keeps a replica current.
//!
//! One task owns the snapshot and the cached people. Each answer asks it, and is given the result of a revision read that
//! *began after it asked*, so nothing that committed earlier can be missed. Answers that ask while a
//! read is under way share the next one. The same read brings their people, if those are not cached, and says who has
//! clicked since the last one. Only an answer for one of those waits for a second read.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{ClickMark, DirectReader, NewClicks, People, Store};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::timeout;

use super::advance::Loaders;
use super::model_loader::ModelLoader;
use super::snapshot::Snapshot;
use super::user::Person;
use super::user_cache::UserCache;
use crate::keys::KeyRing;
use crate::trace::Stage;

const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// How long an answer waits for changes to load, unless a read may take longer. After one timeout, `OUTAGE_PATIENCE` applies.
const PATIENCE: Duration = Duration::from_secs(10);
const OUTAGE_PATIENCE: Duration = Duration::from_millis(500);
const BRIEF_PATIENCE: Duration = Duration::from_millis(200);
const MAX_WAITING: usize = 4096;
/// If more people changed, the whole cache is dropped: listing them would delay answers more than refilling it.
const MAX_CHANGED_PEOPLE: usize = 10_000;

struct Ask {
    people: Vec<Person>,
    /// It has had its revision read, and waits only for those of its people who had clicked.
    is_second_turn: bool,
    reply: oneshot::Sender<(Arc<Snapshot>, Vec<Person>)>,
}

#[derive(Clone)]
pub struct Live {
    asks: mpsc::Sender<Ask>,
    latest: watch::Receiver<Arc<Snapshot>>,
}

impl Live {
    /// Loads the first snapshot. The task ends with the last clone.
    pub async fn start(store: Store, keys: Arc<KeyRing>, cached_users: usize) -> Result<Self> {
        let mut read = store.read().await?;
        let mut loaders = [(); 2].map(|()| ModelLoader::aside(store.clone()));
        let (first, _) = Snapshot::default().advance_with(&mut read, Some(&mut loaders)).await?;
        let mark = read.clicks_after(ClickMark::default()).await?.mark;
        drop(read);
        keys.current().await?;
        let source = Source { reader: store.direct_reader(), loaders, store: store.apart(), keys, mark };
        let (asks, receiver) = mpsc::channel(MAX_WAITING);
        let (publisher, latest) = watch::channel(Arc::new(first));
        tokio::spawn(keep(source, publisher, UserCache::new(cached_users), receiver));
        Ok(Self { asks, latest })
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

    pub async fn current_for_any(&self, id: Option<UserId>) -> (Arc<Snapshot>, Option<Person>) {
        let (snapshot, mut people) = self.current_for(id.into_iter().collect()).await;
        (snapshot, people.pop())
    }

    /// Like `current`, and also looks up a person for each id, in order.
    pub async fn current_for(&self, ids: Vec<UserId>) -> (Arc<Snapshot>, Vec<Person>) {
        let unknown = || ids.iter().cloned().map(Person::new).collect();
        let waiting = Stage::Database.start();
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.asks.send(Ask { people: unknown(), is_second_turn: false, reply }).await;
        let gone = || Snapshot::default().stale(Code::Internal.because("the snapshot task has stopped")).into();
        let (snapshot, people) = answer.await.unwrap_or_else(|_| (gone(), unknown()));
        drop(waiting);
        for person in &people {
            person.count_if_slow().await;
        }
        (snapshot, people)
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
    let patience = PATIENCE.max(source.keys.read_timeout);
    loop {
        if waiting.is_empty() && receiver.recv_many(&mut waiting, MAX_WAITING).await == 0 {
            return;
        }
        take_more(&mut waiting, &mut receiver, &mut cache);
        let asked = people(&mut waiting).map(|person| Asked::of(person)).collect_vec();
        let mut attempt = std::pin::pin!(source.refresh(snapshot.clone(), &asked));
        let outcome = loop {
            if let Ok(outcome) = timeout(if stale.is_some() { OUTAGE_PATIENCE } else { patience }, &mut attempt).await {
                break outcome;
            }
            let stale = stale.get_or_insert_with(|| {
                tracing::warn!("serving only popular lists until the changes are loaded");
                Arc::new(snapshot.stale(Code::Unavailable.because("this replica is catching up with the database")))
            });
            take_more(&mut waiting, &mut receiver, &mut cache);
            answer(waiting.drain(..), stale);
        };
        match outcome {
            Ok(refreshed) => {
                stale.take().inspect(|_| tracing::info!("this replica is current again"));
                snapshot = refreshed.snapshot.clone();
                latest.send_replace(snapshot.clone());
                answer(refreshed.apply(&mut cache, &mut waiting), &snapshot);
            }
            Err(error) => {
                let stale = stale.get_or_insert_with(|| {
                    tracing::error!(%error, "serving only popular lists");
                    Arc::new(snapshot.stale(error))
                });
                answer(waiting.drain(..), stale);
            }
        }
    }
}

/// Adds the asks that have come in, and looks the people of the new ones up in the cache.
fn take_more(waiting: &mut Vec<Ask>, receiver: &mut mpsc::Receiver<Ask>, cache: &mut UserCache) {
    waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()).take(MAX_WAITING));
    let new = waiting.iter_mut().filter(|ask| !ask.is_second_turn);
    new.flat_map(|ask| &mut ask.people).for_each(|person| cache.look_up(person));
}

fn people(waiting: &mut [Ask]) -> impl Iterator<Item = &mut Person> {
    waiting.iter_mut().flat_map(|ask| &mut ask.people)
}

fn answer(asks: impl IntoIterator<Item = Ask>, snapshot: &Arc<Snapshot>) {
    // A client that hung up no longer listens.
    asks.into_iter().for_each(|ask| drop(ask.reply.send((snapshot.clone(), ask.people))));
}

/// An id that an answer waits for.
struct Asked {
    id: UserDigest,
    /// The person that the cache has for it, if any.
    cached: Option<UserDigest>,
}

impl Asked {
    fn of(person: &Person) -> Self {
        Self { id: person.id_digest, cached: person.stored.as_ref().map(|_| person.digest) }
    }
}

struct Source {
    store: Store,
    reader: DirectReader,
    loaders: Loaders,
    keys: Arc<KeyRing>,
    /// The cache is true to the clicks up to here.
    mark: ClickMark,
}

struct Refreshed {
    snapshot: Arc<Snapshot>,
    /// The people and the ids that have changed since the last read. `None` is everyone.
    changed: Option<HashSet<UserDigest>>,
    /// The asked ids that were read, and what was found for them.
    read: HashSet<UserDigest>,
    found: People,
}

impl Source {
    async fn refresh(&mut self, snapshot: Arc<Snapshot>, asked: &[Asked]) -> Result<Refreshed> {
        let late = |_| Code::Unavailable.because("the database did not answer in time");
        let [active_loader, rollout_loader] = &self.loaders;
        let is_settled = snapshot.model_version() == snapshot.state().model_version || active_loader.is_at_work();
        if is_settled && (rollout_loader.is_at_work() || !rollout_loader.has_load()) {
            let missing = asked.iter().filter(|one| one.cached.is_none()).map(|one| one.id).unique().collect_vec();
            let trip = self.reader.read_at(snapshot.state(), self.mark, &missing, snapshot.served_models());
            if let Some((NewClicks { people: Some(people), mark }, found)) =
                timeout(self.keys.read_timeout, trip).await.map_err(late)??
            {
                self.mark = mark;
                let changed = Some(people.into_iter().collect());
                return Ok(Refreshed { snapshot, changed, read: missing.into_iter().collect(), found });
            }
        }
        timeout(LOAD_TIMEOUT, self.catch_up(&snapshot, asked)).await.map_err(late)?
    }

    async fn catch_up(&mut self, old: &Snapshot, asked: &[Asked]) -> Result<Refreshed> {
        let mut read = self.store.read().await?;
        let (snapshot, since) = old.advance_with(&mut read, Some(&mut self.loaders)).await?;
        // An answer checks its key against the ring without a trip, so the ring must be as new as the snapshot.
        if since.is_none() || snapshot.state().coverage_revision != old.state().coverage_revision {
            self.keys.current().await?;
        }

        let NewClicks { people, mark } = match since {
            Some(since) => read.changes_after(since, self.mark, MAX_CHANGED_PEOPLE).await?,
            None => NewClicks { people: None, ..read.clicks_after(ClickMark::default()).await? },
        };
        let changed: Option<HashSet<UserDigest>> = people.map(HashSet::from_iter);
        let is_current = |one: &&Asked| {
            changed
                .as_ref()
                .zip(one.cached)
                .is_some_and(|(changed, person)| !changed.contains(&person) && !changed.contains(&one.id))
        };
        let wanted = asked.iter().filter(|one| !is_current(one)).map(|one| one.id).unique().collect_vec();
        let found = read.people(&wanted, snapshot.served_models()).await?;
        self.mark = mark;
        Ok(Refreshed { snapshot: snapshot.into(), changed, read: wanted.into_iter().collect(), found })
    }
}

impl Refreshed {
    /// Brings the cache and the asks up to date, and takes out the asks that can be answered.
    fn apply(self, cache: &mut UserCache, waiting: &mut Vec<Ask>) -> Vec<Ask> {
        let Self { snapshot, changed, read, found } = self;
        cache.forget(changed.as_ref());
        let was_read = |person: &Person| read.contains(&person.id_digest);
        snapshot.fill_in(people(waiting).filter(|person| was_read(person)), found);
        people(waiting).filter(|person| was_read(person)).for_each(|person| cache.keep(person));

        // A click that turns up only at an ask's second turn came after the ask, which need not count it.
        let has_clicked =
            |person: &Person| !was_read(person) && changed.as_ref().is_some_and(|all| all.contains(&person.digest));
        let is_ready = |ask: &mut Ask| {
            if ask.is_second_turn || !ask.people.iter().any(has_clicked) {
                return true;
            }
            ask.is_second_turn = true;
            ask.people.iter_mut().filter(|person| has_clicked(person)).for_each(|person| person.stored = None);
            false
        };
        waiting.extract_if(.., is_ready).collect()
    }
}
