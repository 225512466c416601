//! Checks the log's chain, and the records against the log.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::{Code, Result};
use uuid::Uuid;

use super::chain::{ChainStart, Link, chained, link};
use crate::db::columns::Columns;
use crate::db::event::{Event, EventKind};
use crate::db::paging::Window;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::requests::lifecycle::{Request, RequestFilter, Status};

/// Events, each with the hash of the one before it.
macro_rules! select_with_previous {
    () => {
        "SELECT *, (SELECT hash FROM events AS earlier WHERE earlier.number = events.number - 1) AS previous FROM events"
    };
}

pub struct Verification {
    pub start: ChainStart,
    pub events: i64,
    pub head: String,
    /// Empty if all is in order.
    pub faults: Vec<String>,
}

/// Pairs of a query for records that contradict the log, and a message in which `{}` is the query's first column.
const CROSS_CHECKS: [(&str, &str); 13] = [
    (
        "SELECT id FROM requests WHERE changed_revision <> COALESCE(withdrawn_revision, activated_revision, created_revision)",
        "request {} is marked so that replicas may pass it over",
    ),
    (
        "SELECT 'requests' FROM (SELECT * FROM state ORDER BY revision DESC LIMIT 1) AS newest
         WHERE coverage_revision < (SELECT MAX(activated_revision) FROM requests)",
        "the {} are marked so that replicas may pass them over",
    ),
    (
        "SELECT CAST(number AS TEXT) FROM events WHERE kind = 'user_deleted' AND NOT EXISTS
         (SELECT 1 FROM deleted_users WHERE deleted_users.revision = events.revision)",
        "the user whom event {} deleted is not among the deleted",
    ),
    (
        "SELECT 'settings' WHERE COALESCE((SELECT value FROM settings WHERE name = 'operator'), '') <>
         COALESCE((SELECT detail FROM events WHERE kind = 'settings_changed' ORDER BY number DESC LIMIT 1), '')",
        "the {} are not those that the log has",
    ),
    (
        "SELECT request_id FROM events WHERE request_id IS NOT NULL AND NOT EXISTS (SELECT 1 FROM requests WHERE id = request_id)",
        "request {} is in the log, and not among the requests",
    ),
    (
        "SELECT id FROM coverage JOIN requests ON number = request WHERE removed_revision IS NOT NULL AND NOT EXISTS
         (SELECT 1 FROM events WHERE request_id = id AND revision = removed_revision AND kind = 'user_removed_from_request')",
        "a user was taken off request {} without an event",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM modules WHERE NOT EXISTS
         (SELECT 1 FROM events WHERE kind = 'module_activated' AND module_version = version)",
        "module {} is not in the log",
    ),
    (
        "SELECT attribute FROM lineup WHERE module_version <> COALESCE((SELECT module_version FROM events
         WHERE kind = 'module_activated' AND events.attribute = lineup.attribute ORDER BY number DESC LIMIT 1), 0)",
        "the current module for `{}` is not the one that the log has",
    ),
    (
        "SELECT id FROM requests WHERE status = 'active' AND attribute <> '*' AND NOT EXISTS
         (SELECT 1 FROM lineup WHERE lineup.attribute = requests.attribute AND lineup.module_version = requests.module_version)",
        "request {} is active, and its module is not the current one",
    ),
    (
        "SELECT CAST(version AS TEXT) FROM models WHERE NOT EXISTS
         (SELECT 1 FROM events WHERE kind = 'model_stored' AND model_version = version)",
        "model {} is not in the log",
    ),
    (
        "SELECT 'active' FROM (SELECT * FROM state ORDER BY revision DESC LIMIT 1) AS newest WHERE COALESCE(model_version, 0) <>
         COALESCE((SELECT model_version FROM events WHERE kind = 'model_activated' ORDER BY number DESC LIMIT 1), 0)",
        "the {} model is not the one that the log has",
    ),
    (
        "SELECT name FROM access_keys WHERE NOT EXISTS (SELECT 1 FROM events WHERE kind = 'key_created' AND revision = created_revision)",
        "the key `{}` is not in the log",
    ),
    (
        "SELECT detail FROM events WHERE kind = 'key_revoked' AND NOT EXISTS
         (SELECT 1 FROM access_keys WHERE revoked_revision = revision AND revoked_at = at)",
        "the key {} is revoked in the log, and not among the keys",
    ),
];

impl ReadTransaction {
    /// Verifies the hash chain, and the records against it. Reports a fault if the log never had `earlier_head`.
    pub async fn verify(&mut self, earlier_head: Option<&str>) -> Result<Verification> {
        let start = self.chain_start().await?;
        let mut found = Verification { events: start.earlier_events, head: start.hash(), start, faults: Vec::new() };
        self.follow_chain(&mut found, earlier_head).await?;

        let mut window = Window { limit: CHUNK_ROWS as i64, ..Window::ALL };
        while let requests @ [.., last] = &self.requests(&RequestFilter::default(), window).await?.items[..] {
            found.faults.extend(self.check_requests(requests).await?);
            window.cursor = Some(last.number);
        }
        for (text, words) in CROSS_CHECKS {
            let names = self.all(sql!(text), |row| row.field::<String>(0)).await?;
            found.faults.extend(names.iter().map(|name| words.replace("{}", name)));
        }
        found.faults.extend(self.check_listed_ids().await?);
        found.faults.extend(self.check_weights().await?);
        found.faults = found.faults.into_iter().unique().collect();
        Ok(found)
    }

    async fn follow_chain(&mut self, found: &mut Verification, earlier_head: Option<&str>) -> Result<()> {
        let Verification { start, events, head, faults } = found;
        if self.hash_up_to(start.earlier_events).await? != start.earlier_hash {
            faults.push(format!(
                "one of the first {events} events, or a record that it is about, has changed since the chain began"
            ));
        }

        let mut had_head = earlier_head.is_none_or(|earlier| earlier == head);
        while let links @ [_, ..] = &self.links_after(*events).await?[..] {
            for link @ Link { event, seal, hash } in links {
                if event.number != *events + 1 {
                    faults.push(format!("event {} is missing", *events + 1));
                } else if !link.follows(head) {
                    faults.push(changed(event));
                } else if self.seal(event).await? != *seal {
                    faults.push(broken_seal(event));
                }
                *events = event.number;
                *head = hash.clone().unwrap_or_default();
                had_head |= earlier_head == Some(head);
            }
        }

        let written = self.state().await?.last_event;
        faults.extend(
            (written != *events).then(|| format!("the log ends at event {events}, and {written} were written")),
        );
        faults.extend(
            (!had_head)
                .then(|| "the log has never had that head: it was rewritten or cut short, or is another one".into()),
        );
        Ok(())
    }

    /// Checks each request's status and times against its events, and the events against their hashes.
    pub async fn check_requests(&mut self, requests: &[Request]) -> Result<Vec<String>> {
        let start = self.chain_start().await?;
        let text = concat!(select_with_previous!(), " WHERE request_id IN ({})");
        let mut faults = Vec::new();
        for part in requests.chunks(CHUNK_ROWS) {
            let mut events = HashMap::<Option<Uuid>, Vec<Event>>::new();
            for row in self.batched(text, 1, part, |query, request| query.bind(request.id.to_string())).await? {
                let link = link(&row)?;
                let previous = row.field::<Option<String>>("previous")?.unwrap_or_else(|| start.hash());
                if link.event.number > start.earlier_events && !link.follows(&previous) {
                    faults.push(changed(&link.event));
                }
                events.entry(link.event.subject.request_id).or_default().push(link.event);
            }
            faults.extend(
                part.iter().filter_map(|request| {
                    disagreement(request, events.get(&Some(request.id)).map_or(&[], Vec::as_slice))
                }),
            );
        }
        Ok(faults)
    }

    /// Checks each event against its hash, and the records that it is about against its seal.
    pub async fn check_events(&mut self, events: &[Event]) -> Result<Vec<String>> {
        let start = self.chain_start().await?;
        let mut faults = Vec::new();
        for event in events.iter().filter(|event| event.number > start.earlier_events) {
            let row = self.one(sql!(concat!(select_with_previous!(), " WHERE number = $1"), event.number)).await?;
            let link = link(&row)?;
            if !link.follows(&row.field::<Option<String>>("previous")?.unwrap_or_else(|| start.hash())) {
                faults.push(changed(event));
            } else if self.seal(event).await? != link.seal {
                faults.push(broken_seal(event));
            }
        }
        Ok(faults)
    }

    /// The `RequestReceived` events of these requests.
    pub async fn filings(&mut self, requests: &[Request]) -> Result<Vec<Event>> {
        let text = "SELECT * FROM events WHERE kind = 'request_received' AND request_id IN ({})";
        let rows = self.batched(text, 1, requests, |query, request| query.bind(request.id.to_string())).await?;
        rows.iter().map(|row| Ok(link(row)?.event)).collect()
    }

    /// Checks each listed user id against its digest, since the seals cover only the digests.
    async fn check_listed_ids(&mut self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let text =
            "SELECT id, digest, user_id FROM coverage JOIN requests ON number = request WHERE user_id IS NOT NULL";
        self.each(sql!(text), |row| {
            if row.parsed::<UserId>("user_id")?.digest() != row.parsed::<UserDigest>("digest")? {
                faults.push(format!("request {} names another user than it covers", row.field::<&str>("id")?));
            }
            Ok(())
        })
        .await?;
        Ok(faults)
    }

    /// Checks each module's weights against their checksum, since the seals cover only the checksums.
    async fn check_weights(&mut self) -> Result<Vec<String>> {
        let text = "SELECT modules.version FROM modules JOIN models ON models.version = model_version WHERE deleted_at IS NULL";
        let mut faults = Vec::new();
        for version in self.all(sql!(text), |row| row.field::<i64>(0)).await? {
            match self.module_blob(version).await.and_then(|blob| blob.decode()) {
                Err(error) if error.code == Code::Corrupt => faults.push(format!("module {version}: {error}")),
                other => drop(other?),
            }
        }
        Ok(faults)
    }
}

impl Link {
    fn follows(&self, previous: &str) -> bool {
        self.hash == Some(chained(previous, &self.event, self.seal.as_deref()))
    }
}

fn changed(event: &Event) -> String {
    format!("event {} does not match its hash: it was changed, or is out of its place", event.number)
}

fn broken_seal(event: &Event) -> String {
    format!("what event {} ({}) is about has changed since: {}", event.number, event.kind, about(event))
}

fn about(Event { subject, .. }: &Event) -> String {
    let request = subject.request_id.map(|id| format!("request {id}"));
    let module = subject.module_version.map(|version| format!("module {version}"));
    let model = subject.model_version.map(|version| format!("model {version}"));
    request.or(module).or(model).or(subject.detail.clone()).unwrap_or_default()
}

fn disagreement(request: &Request, events: &[Event]) -> Option<String> {
    let of = |kind| events.iter().find(|event| event.kind == kind);
    let [received, activated, failed, withdrawn] = [
        EventKind::RequestReceived,
        EventKind::RequestActivated,
        EventKind::RequestFailed,
        EventKind::RequestWithdrawn,
    ]
    .map(of);
    let status = [(withdrawn, Status::Withdrawn), (failed, Status::Failed), (activated, Status::Active)]
        .into_iter()
        .find_map(|(event, status)| event.and(Some(status)));

    let checks = [
        ("filing", received.map(|event| (event.at, &event.actor)) == Some((request.created_at, &request.requested_by))),
        (
            "activation",
            activated.map(|event| (event.at, event.revision)).unzip()
                == (request.activated_at, request.activated_revision),
        ),
        (
            "withdrawal",
            withdrawn.map(|event| (event.at, event.revision)).unzip()
                == (request.withdrawn_at, request.withdrawn_revision),
        ),
        ("withdrawer", withdrawn.map(|event| &event.actor) == request.withdrawn_by.as_ref()),
        ("status", status.map_or(request.status.is_pending(), |status| status == request.status)),
    ];
    let differing = checks.iter().filter(|(_, agrees)| !agrees).map(|(what, _)| what).join(" and ");
    (!differing.is_empty()).then(|| format!("request {} differs from the log in its {differing}", request.id))
}
