//! The seals of stored format 2. They cover less than today's, but the heads that were kept from then rest on them.

use recuse_core::blob::sha256;
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::event::{Event, EventKind};
use crate::db::transaction::{Query, ReadTransaction};

impl ReadTransaction {
    /// Hashes the records that `event` is about; `None` if it has none. Seals are stored, so the input is frozen.
    pub(crate) async fn old_seal(&mut self, event: &Event) -> Result<Option<String>> {
        let request = || event.subject.request_id.map(String::from);
        if event.kind == EventKind::RequestReceived {
            // Such a seal took in the reason itself. The event that removed the reason holds the seal as it was then.
            let text = "SELECT detail FROM events WHERE request_id = $1 AND kind = 'reason_removed'";
            if let Some(kept) = self.first(sql!(text, request()), |row| row.field(0)).await? {
                return Ok(kept);
            }
        }
        let queries = match event.kind {
            EventKind::RequestReceived => vec![
                sql!(
                    "SELECT attribute, scope, choice, limits, until_active, reason, source, requested_by,
                         CAST(created_at AS TEXT), CAST(created_revision AS TEXT) FROM requests WHERE id = $1",
                    request()
                ),
                sql!(
                    "SELECT digest, CAST(received_at AS TEXT) FROM coverage WHERE added_revision = 0 AND request = (SELECT number FROM requests WHERE id = $1)",
                    request()
                ),
            ],
            EventKind::UserRemovedFromRequest => vec![sql!(
                "SELECT digest FROM coverage WHERE removal = $2 AND request + 0 = (SELECT number FROM requests WHERE id = $1)",
                request(),
                event.revision
            )],
            EventKind::ModuleActivated => vec![sql!(
                "SELECT attribute, CAST(model_version AS TEXT), recipe, audit, checksum, CAST(created_at AS TEXT) FROM modules WHERE version = $1",
                event.subject.module_version
            )],
            EventKind::ModelStored => vec![sql!(
                "SELECT recipe, report, checksum, CAST(created_at AS TEXT) FROM models WHERE version = $1",
                event.subject.model_version
            )],
            EventKind::KeyCreated => vec![sql!(
                "SELECT digest, name, role, CAST(max_depth AS TEXT), created_by, CAST(created_at AS TEXT) FROM access_keys WHERE created_revision = $1",
                event.revision
            )],
            _ => return Ok(None),
        };

        let mut results = Vec::new();
        for query in queries {
            results.push(self.sorted_texts(query).await?);
        }
        Ok(Some(sha256(json(&results).as_bytes())))
    }

    /// A query's rows as text, sorted here because the two databases collate text differently.
    async fn sorted_texts(&mut self, query: Query<'_>) -> Result<Vec<Vec<Option<String>>>> {
        let texts = |row: &AnyRow| (0..sqlx::Row::len(row)).map(|column| row.field(column)).collect::<Result<_>>();
        let mut rows = Vec::new();
        self.each(query, |row| texts(row).map(|texts| rows.push(texts))).await?;
        rows.sort_unstable();
        Ok(rows)
    }
}
