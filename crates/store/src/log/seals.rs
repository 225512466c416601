//! The digest of the records that an event is about. Seals are stored, so what goes into them must never change.
//!
//! A seal takes in only what never changes, and no user id. Text that the deletion of a user may remove goes in as its hash.

use recuse_core::blob::sha256;
use recuse_core::error::Result;
use serde_json::Value;
use sqlx::any::{AnyRow, AnyTypeInfoKind};
use sqlx::{Row, ValueRef};
use uuid::Uuid;

use crate::db::columns::{Columns, json};
use crate::db::errors::database_error;
use crate::db::event::{Event, EventKind};
use crate::db::transaction::ReadTransaction;
use crate::db::write::{EarlyHashes, WriteTransaction};

// A query may name its last two columns `removable` and `hash_left`: a text, and what stands for it once it is gone.
const REQUEST: &str = "SELECT number, attribute, scope, choice, limits, until_active, source, idempotency_key, fingerprint,
    requested_by, created_at, created_revision, reason AS removable, reason_hash AS hash_left FROM requests WHERE id = $1";
const LISTED: &str = "SELECT digest, received_at, reference AS removable, reference_hash AS hash_left
    FROM coverage WHERE added_revision = 0 AND request = (SELECT number FROM requests WHERE id = $1)";
const FAILURE: &str = "SELECT error, rejected_audit FROM requests WHERE id = $1";
const TAKEN_OFF: &str = "SELECT digest, removal FROM coverage
    WHERE removal = CAST($2 AS BIGINT) AND request + 0 = (SELECT number FROM requests WHERE id = $1)";
const MODULE: &str = "SELECT attribute, model_version, recipe, audit, seconds, blob, checksum, created_at
    FROM modules WHERE version = CAST($1 AS BIGINT)";
const ERASERS: &str = "SELECT modules, model_version, blob, checksum FROM erasers WHERE revision = CAST($1 AS BIGINT)";
const FITS: &str = "SELECT model_version, read_revision, known_users FROM fits WHERE revision = CAST($1 AS BIGINT)";
const MODEL: &str = "SELECT recipe, report, blob, checksum, converted_checksum, vectors_checksum, created_at
    FROM models WHERE version = CAST($1 AS BIGINT)";
const AUDITS: &str = "SELECT number, model_version, modules, attribute, revision, audit, created_at, repeated
    FROM audits WHERE stored_revision = CAST($1 AS BIGINT)";
const KEYS: &str = "SELECT digest, name, role, max_depth, may_disclose, created_by, created_at
    FROM access_keys WHERE created_revision = CAST($1 AS BIGINT)";
const KEPT: &str =
    "SELECT request, digest FROM coverage WHERE added_revision > 0 AND added_revision = CAST($1 AS BIGINT)";
const DELETIONS: &str =
    "SELECT user_key, digest, at, receipt, deleted_by FROM deleted_users WHERE revision = CAST($1 AS BIGINT)";

/// A query for some records, and its arguments. The second is empty if it has only one.
type Records = (&'static str, [String; 2]);

fn records(select: &'static str, argument: impl ToString) -> Records {
    (select, [argument.to_string(), String::new()])
}

fn taken_off(request: Uuid, removal: i64) -> Records {
    (TAKEN_OFF, [request.to_string(), removal.to_string()])
}

impl ReadTransaction {
    /// The hash of each group of records that `event` is about.
    pub(crate) async fn hashes_for(&mut self, event: &Event, early: &EarlyHashes) -> Result<Vec<String>> {
        let mut hashes = Vec::new();
        for records in self.records_of(event).await? {
            hashes.push(match early.get(&records) {
                Some(hash) => hash.clone(),
                None => self.hash_of(&records).await?,
            });
        }
        Ok(hashes)
    }

    async fn records_of(&mut self, Event { kind, revision, subject, .. }: &Event) -> Result<Vec<Records>> {
        let request = subject.request_id.unwrap_or_default();
        Ok(match kind {
            EventKind::RequestReceived => vec![records(REQUEST, request), records(LISTED, request)],
            EventKind::RequestFailed => vec![records(FAILURE, request)],
            EventKind::UserRemovedFromRequest => {
                let query = sql!("SELECT removal FROM removals WHERE revision = $1", *revision);
                vec![taken_off(request, self.first(query, |row| row.field(0)).await?.unwrap_or_default())]
            }
            EventKind::ModuleActivated | EventKind::ModuleStored => {
                vec![
                    records(MODULE, subject.module_version.unwrap_or_default()),
                    records(ERASERS, revision),
                    records(FITS, revision),
                ]
            }
            EventKind::ModelStored => {
                vec![records(MODEL, subject.model_version.unwrap_or_default()), records(FITS, revision)]
            }
            EventKind::ModelActivated | EventKind::EraserStored => {
                vec![records(ERASERS, revision), records(FITS, revision)]
            }
            EventKind::AuditStored => vec![records(AUDITS, revision)],
            EventKind::KeyCreated => vec![records(KEYS, revision)],
            EventKind::UserKeptOnRequest => vec![records(KEPT, revision)],
            EventKind::UserDeleted => vec![records(DELETIONS, revision)],
            _ => Vec::new(),
        })
    }

    /// The hash of the records that `select` gives for one revision.
    pub(crate) async fn hash_at(&mut self, select: &'static str, revision: i64) -> Result<String> {
        self.hash_of(&records(select, revision)).await
    }

    /// The hash of the erasers and the fits that no event is about.
    pub(crate) async fn hash_of_unlogged(&mut self) -> Result<String> {
        Ok(self.hash_at(ERASERS, 0).await? + &self.hash_at(FITS, 0).await?)
    }

    /// The rows are sorted here, because the two databases collate text differently.
    async fn hash_of(&mut self, (select, arguments): &Records) -> Result<String> {
        let arguments = arguments.iter().filter(|argument| !argument.is_empty());
        let query = arguments.fold(sqlx::query(*select), |query, argument| query.bind(argument.as_str()));
        let has_removable = select.contains("AS removable");
        let mut lines = Vec::new();
        self.each(query, |row| line(row, has_removable).map(|line| lines.push(line))).await?;
        lines.sort_unstable();
        Ok(sha256(lines.join("\n").as_bytes()))
    }
}

fn line(row: &AnyRow, has_removable: bool) -> Result<String> {
    let plain = row.len() - if has_removable { 2 } else { 0 };
    let mut cells = (0..plain).map(|column| cell(row, column)).collect::<Result<Vec<_>>>()?;
    if has_removable {
        let of_text = row.field::<Option<&str>>(plain)?.map(|text| sha256(text.as_bytes()));
        cells.push(of_text.into_iter().chain(row.field::<Option<String>>(plain + 1)?).collect());
    }
    Ok(json(&cells))
}

fn cell(row: &AnyRow, column: usize) -> Result<Value> {
    let value = row.try_get_raw(column).map_err(database_error)?;
    Ok(match value.type_info().kind() {
        _ if value.is_null() => Value::Null,
        AnyTypeInfoKind::Text => row.field::<String>(column)?.into(),
        AnyTypeInfoKind::Double | AnyTypeInfoKind::Real => row.field::<f64>(column)?.into(),
        _ => row.field::<i64>(column)?.into(),
    })
}

impl WriteTransaction {
    /// Hashes the users on a staged request now, so that the commit need not under the revision lock.
    pub(crate) async fn hash_listed_early(&mut self, request: Uuid) -> Result<()> {
        self.hash_early(records(LISTED, request)).await
    }

    /// The same for the users whom this transaction has taken off a request.
    pub(crate) async fn hash_taken_off_early(&mut self, request: Uuid) -> Result<()> {
        self.hash_early(taken_off(request, self.removal)).await
    }

    async fn hash_early(&mut self, records: Records) -> Result<()> {
        let hash = self.hash_of(&records).await?;
        self.early_hashes.insert(records, hash);
        Ok(())
    }
}
