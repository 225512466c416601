//! Checks the log's chain, and the records against the log.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::blob::sha256;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::Result;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::chain::{ChainStart, Link, chained, link};
use super::cross_checks::CROSS_CHECKS;
use crate::db::columns::Columns;
use crate::db::event::{Event, EventKind};
use crate::db::paging::Window;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::EarlyHashes;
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
        for &(text, words) in CROSS_CHECKS {
            let names = self.all(sql!(text), |row| row.field::<String>(0)).await?;
            found.faults.extend(names.iter().map(|name| words.replace("{}", name)));
        }
        found.faults.extend(self.check_ids().await?);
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

        let late = self.late_seal().await?;
        if self.seal_late(late.last_event).await?.hash != late.hash {
            faults.push(format!("a record of the first {} events has changed since the upgrade", late.last_event));
        }

        let mut had_head = earlier_head.is_none_or(|earlier| earlier == head);
        while let links @ [_, ..] = &self.links_after(*events).await?[..] {
            for link @ Link { event, seal, hash } in links {
                if event.number != *events + 1 {
                    faults.push(format!("event {} is missing", *events + 1));
                } else if !link.follows(head) {
                    faults.push(changed(event));
                } else if self.seal(event, &late, &EarlyHashes::new()).await? != *seal {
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
        let late = self.late_seal().await?;
        let mut faults = Vec::new();
        for event in events.iter().filter(|event| event.number > start.earlier_events) {
            let row = self.one(sql!(concat!(select_with_previous!(), " WHERE number = $1"), event.number)).await?;
            let link = link(&row)?;
            if !link.follows(&row.field::<Option<String>>("previous")?.unwrap_or_else(|| start.hash())) {
                faults.push(changed(event));
            } else if self.seal(event, &late, &EarlyHashes::new()).await? != link.seal {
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

    /// Checks each stored user id against its digest, since the seals cover only the digests.
    async fn check_ids(&mut self) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        let text = "SELECT 'request ' || id, digest, user_id FROM coverage JOIN requests ON number = request WHERE user_id IS NOT NULL
            UNION ALL SELECT 'a deletion', digest, user_id FROM deleted_users WHERE user_id IS NOT NULL
            UNION ALL SELECT 'a merge', digest, user_id FROM linked_ids WHERE user_id IS NOT NULL
            UNION ALL SELECT 'a user''s row', digest, user_id FROM users";
        self.each(sql!(text), |row| {
            if row.parsed::<UserId>("user_id")?.digest() != row.parsed::<UserDigest>("digest")? {
                faults.push(format!("{} names another user than it covers", row.field::<&str>(0)?));
            }
            Ok(())
        })
        .await?;
        Ok(faults)
    }

    /// Checks all weights and user vectors against their checksums, since the seals cover only the checksums.
    async fn check_weights(&mut self) -> Result<Vec<String>> {
        let text = "SELECT 'model ' || version AS name, blob, COALESCE(converted_checksum, checksum) FROM models WHERE deleted_at IS NULL
            UNION ALL SELECT 'module ' || modules.version, modules.blob, modules.checksum
                FROM modules JOIN models ON models.version = model_version WHERE deleted_at IS NULL
            UNION ALL SELECT 'the eraser of modules ' || modules, erasers.blob, erasers.checksum
                FROM erasers JOIN models ON version = model_version WHERE deleted_at IS NULL";
        let owner = |row: &AnyRow| Ok((row.field::<String>(0)?, row.field::<i64>(1)?, row.field::<String>(2)?));
        let mut faults = Vec::new();
        for (name, blob, checksum) in self.all(sql!(text), owner).await? {
            if sha256(&self.blob_bytes(blob, &name).await?) != checksum {
                faults.push(format!("{name}: its weights do not match their checksum"));
            }
        }

        let text =
            "SELECT 'model ' || version, blob, COALESCE(vectors_checksum, '') FROM models WHERE deleted_at IS NULL";
        for (name, blob, checksum) in self.all(sql!(text), owner).await? {
            if self.vectors_checksum(blob).await? != checksum {
                faults.push(format!("{name}: its users' vectors do not match their checksum"));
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

    // While a request is active its module may be replaced, which a cross check follows.
    let module = match (withdrawn, activated) {
        (Some(withdrawn), _) => Some(withdrawn.subject.module_version),
        (None, Some(activated)) if activated.subject.module_version.is_some() => None,
        (None, _) => Some(None),
    };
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
        ("module", module.is_none_or(|version| version == request.module_version)),
        ("withdrawer", withdrawn.map(|event| &event.actor) == request.withdrawn_by.as_ref()),
        ("status", status.map_or(request.status.is_pending(), |status| status == request.status)),
    ];
    let differing = checks.iter().filter(|(_, agrees)| !agrees).map(|(what, _)| what).join(" and ");
    (!differing.is_empty()).then(|| format!("request {} differs from the log in its {differing}", request.id))
}
