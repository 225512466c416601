//! A person as an answer needs them, under whichever of their ids it was asked for. One statement reads all of it.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use recuse_core::dataset::{Feedback, ItemKey, UserDigest, UserKey, append};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use super::clicks::{ClickMark, NewClicks, clicked};
use super::logs::{joined, precedence, unpack};
use super::user_vectors::checked_vector;
use crate::db::columns::{Columns, json};
use crate::db::dialect::Dialect;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

pub struct StoredPerson {
    /// The keys of their ids, the person's own first. An id that has only clicks has no key yet.
    pub keys: Vec<UserKey>,
    pub logs: PackedLogs,
    /// Whether they have clicks that are not in a log yet.
    pub has_clicks: bool,
    /// Whether some of those are missing from their events, since their items are not in the catalogue yet.
    pub awaits_items: bool,
    /// In the active model, and in that of a rollout.
    pub vectors: [StoredVector; 2],
}

/// The vector that a model has for the first of a person's keys that has one, with that key. An error if the checksum fails.
pub type StoredVector = Result<Option<(UserKey, Vec<f32>)>>;

/// The versions of the models whose vectors are read with a person: the active one, and that of a rollout.
pub type ServedModels = [Option<i64>; 2];

/// The events under all of a person's ids, as they were read. A long log takes time to unpack, so that is left to
/// whoever needs the events.
pub struct PackedLogs(Vec<PackedLog>);

struct PackedLog {
    id: UserDigest,
    bytes: Vec<u8>,
    /// Those that are not in the log yet, each with whether its item has a key.
    clicks: Vec<(Feedback, bool)>,
}

impl PackedLogs {
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|log| log.bytes.len()).sum()
    }

    /// Oldest first, without the clicks whose items have no key yet.
    pub fn events(&self) -> Result<Vec<Feedback>> {
        let mut logs = Vec::new();
        for PackedLog { id, bytes, clicks } in &self.0 {
            let mut events = unpack(bytes)?;
            append(&mut events, clicks.iter().filter(|(_, has_key)| *has_key).map(|&(event, _)| event));
            logs.push((*id, events));
        }
        Ok(joined(logs.iter().map(|(id, events)| (*id, &events[..]))))
    }

    /// The time of the oldest event, whether or not its item has a key.
    pub fn first_time(&self) -> Result<Option<i64>> {
        let clicks = self.0.iter().flat_map(|log| &log.clicks).map(|(event, _)| event.time);
        Ok(clicks.chain(self.events()?.first().map(|event| event.time)).min())
    }
}

/// What was found for some ids.
#[derive(Default)]
pub struct People {
    /// The person of each id that has been in a merge.
    links: HashMap<UserDigest, UserDigest>,
    /// Those under whose ids anything is stored.
    pub stored: HashMap<UserDigest, StoredPerson>,
}

/// Selects all that is stored of the people whose ids' digests are in the JSON list `$1`, with their vectors in the
/// models `$2` and `$3`.
/// `part` says what a row is. Its columns are also those of `select_clicks_from`, so that one statement can have both.
pub(crate) fn select_people(dialect: &Dialect) -> String {
    let [users, links, clicks, items, vectors, models] =
        ["users", "linked_ids", "clicks", "items", "user_vectors", "models"].map(|table| dialect.qualified(table));
    let asked = dialect.elements_of_first_argument();
    let of_their_people = dialect.among(&format!("SELECT person FROM {links} WHERE digest {}", dialect.among(asked)));
    let theirs = dialect.among("SELECT digest FROM ids");
    format!(
        "WITH links AS (SELECT digest, person FROM {links} WHERE person {of_their_people}),
            ids (digest) AS ({asked} UNION SELECT digest FROM links)
         SELECT 'log' AS part, digest, '' AS person, users.user_key AS first, vector_checksum AS last, log AS packed, vector
            FROM {users} AS users LEFT JOIN {vectors} AS vectors
                ON vectors.user_key = users.user_key AND blob = (SELECT blob FROM {models} WHERE version = $2)
            WHERE digest {theirs}
         UNION ALL SELECT 'treated', digest, '', users.user_key, vector_checksum, NULL, vector
            FROM {users} AS users JOIN {vectors} AS vectors
                ON vectors.user_key = users.user_key AND blob = (SELECT blob FROM {models} WHERE version = $3)
            WHERE $3 > 0 AND digest {theirs}
         UNION ALL SELECT 'click', digest, '', number, (SELECT item_key FROM {items} AS items WHERE items.item_id = clicks.item_id),
                packed, NULL
            FROM {clicks} AS clicks WHERE digest {theirs} AND item_id <> ''
         UNION ALL SELECT 'link', digest, person, 0, 0, NULL, NULL FROM links"
    )
}

/// What is stored under one id.
#[derive(Default)]
struct Id<'a> {
    log: Option<(UserKey, &'a AnyRow)>,
    /// The row of its vector in a rollout's model.
    treated: Option<&'a AnyRow>,
    /// By their numbers, each with whether its item has a key yet.
    clicks: BTreeMap<i64, (Feedback, bool)>,
}

impl People {
    /// The digest that stands for this id's person.
    pub fn person_of(&self, id: UserDigest) -> UserDigest {
        *self.links.get(&id).unwrap_or(&id)
    }

    /// Adds the people in the rows of [`select_people`], and passes over any other rows.
    pub(crate) fn add(&mut self, rows: &[AnyRow]) -> Result<()> {
        let mut ids = HashMap::<UserDigest, Id>::new();
        for row in rows {
            match row.field("part")? {
                Some("link") => drop(self.links.insert(row.parsed("digest")?, row.parsed("person")?)),
                Some("log") => {
                    ids.entry(row.parsed("digest")?).or_default().log = Some((UserKey(row.key("first")?), row));
                }
                Some("treated") => ids.entry(row.parsed("digest")?).or_default().treated = Some(row),
                Some("click") => {
                    let item = row.field::<Option<i64>>("last")?.map(|key| ItemKey::at(key as usize));
                    let event = clicked(row.field("packed")?, item.unwrap_or(ItemKey(0)))?;
                    ids.entry(row.parsed("digest")?)
                        .or_default()
                        .clicks
                        .insert(row.field("first")?, (event, item.is_some()));
                }
                _ => {}
            }
        }
        for (person, ids) in ids.into_iter().into_group_map_by(|&(digest, _)| self.person_of(digest)) {
            self.stored.insert(person, stored_person(person, &ids)?);
        }
        Ok(())
    }
}

fn stored_person(person: UserDigest, ids: &[(UserDigest, Id)]) -> Result<StoredPerson> {
    let mut logs = Vec::new();
    for (digest, Id { log, clicks, .. }) in ids {
        let bytes = log.map_or(Ok(Vec::new()), |(_, row)| row.field("packed"))?;
        logs.push(PackedLog { id: *digest, bytes, clicks: clicks.values().copied().collect() });
    }

    let rows = ids.iter().filter_map(|(digest, id)| {
        id.log.map(|(key, row)| (precedence(person, *digest, key), [Some(row), id.treated]))
    });
    let rows = rows.sorted_by_key(|&(order, _)| order).map(|((_, key), rows)| (key, rows)).collect_vec();
    let vector_in = |model: usize| {
        let vector_of = |&(key, rows): &(UserKey, [Option<&AnyRow>; 2])| {
            checked_vector(key, rows[model]?, "last").map(|found| found.map(|vector| (key, vector))).transpose()
        };
        rows.iter().find_map(vector_of).transpose()
    };
    let clicks = || ids.iter().flat_map(|(_, id)| id.clicks.values());
    Ok(StoredPerson {
        keys: rows.iter().map(|&(key, _)| key).collect(),
        logs: PackedLogs(logs),
        has_clicks: clicks().next().is_some(),
        awaits_items: clicks().any(|(_, has_key)| !has_key),
        vectors: [0, 1].map(vector_in),
    })
}

impl ReadTransaction {
    /// Reads the people of `ids`, with their vectors in these models.
    pub async fn people(&mut self, ids: &[UserDigest], models: ServedModels) -> Result<People> {
        let [active, treated] = models.map(|version| version.unwrap_or(0));
        let mut people = People::default();
        for part in ids.chunks(CHUNK_ROWS) {
            let query = sql!(AssertSqlSafe(select_people(&self.dialect)), json(&part), active, treated);
            people.add(&self.rows(query).await?)?;
        }
        Ok(people)
    }

    pub async fn person(&mut self, id: UserDigest) -> Result<Option<StoredPerson>> {
        Ok(self.people(&[id], [None; 2]).await?.stored.into_values().next())
    }

    /// The clicks after `mark`, and with their people, all the others who have changed after the stamp `since`: those
    /// who were edited, merged or deleted, and the ids that have another person now. Past `limit` it gives `None`.
    pub async fn changes_after(&mut self, since: i64, mark: ClickMark, limit: usize) -> Result<NewClicks> {
        let text = concat!(
            "SELECT COALESCE((SELECT person FROM linked_ids WHERE linked_ids.digest = users.digest), digest) AS digest
                FROM users WHERE (edited_revision > $1 OR last_click > $2) AND ",
            changed_since!("changed_revision"),
            " UNION ALL SELECT digest FROM linked_ids WHERE ",
            changed_since!("changed_revision"),
            " UNION ALL SELECT digest FROM deleted_users WHERE ",
            changed_since!("revision"),
            " LIMIT $3"
        );
        let changed = self.all(sql!(text, since, mark.newest, limit as i64 + 1), |row| row.parsed("digest")).await?;
        let NewClicks { people, mark } = self.clicks_after(mark).await?;
        let people = people.filter(|_| changed.len() <= limit).map(|people| [people, changed].concat());
        Ok(NewClicks { people, mark })
    }
}
