//! The append-only log of who changed what.

use recuse_core::dataset::{AttributeName, UserDigest, UserId};
use recuse_core::error::Result;

use crate::db::columns::Columns;
use crate::db::event::{Event, EventKind, Subject, event};
use crate::db::paging::{Page, Period, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

#[derive(Default)]
pub struct EventFilter {
    pub kind: Option<EventKind>,
    pub attribute: Option<AttributeName>,
    /// Only events of requests that list this person or cover everyone, without the removals of other users; and the
    /// person's merges, corrections, disclosures and deletions.
    pub user: Option<UserId>,
    pub period: Period,
}

impl WriteTransaction {
    pub fn log_sync(&mut self, summary: String) {
        self.log(EventKind::ObjectionsSynced, Subject::in_words(summary));
    }

    pub fn log_disclosure(&mut self, user: UserDigest) {
        self.log(EventKind::UserDisclosed, Subject::in_words(user.to_string()));
    }

    /// Logs an edit of the data, unless this actor has logged one of its kind within a day. A feed would fill the log.
    pub async fn log_daily(&mut self, kind: EventKind) -> Result<()> {
        const DAY_MICROS: i64 = 86_400_000_000;
        let text = "SELECT at FROM events WHERE kind = $1 AND actor = $2 ORDER BY number DESC LIMIT 1";
        let query = sql!(text, kind.to_string(), self.actor.0.clone());
        if self.first(query, |row| row.field::<i64>(0)).await?.is_none_or(|last| self.now - last > DAY_MICROS) {
            self.log(kind, Subject::default());
        }
        Ok(())
    }

    pub fn log_expiry(&mut self, summary: String) {
        self.log(EventKind::InteractionsExpired, Subject::in_words(summary));
    }

    /// Logs an export. Commit `VectorsExported` before reading the vectors: from then on, deleted ids are kept.
    pub fn log_export(&mut self, kind: EventKind, model_version: i64) {
        self.log(kind, Subject { model_version: Some(model_version), ..Subject::default() });
    }
}

impl ReadTransaction {
    pub async fn events(&mut self, filter: &EventFilter, window: Window) -> Result<Page<Event>> {
        let of_kind = if filter.kind.is_some() { "kind = $1" } else { "CAST($1 AS TEXT) IS NULL" };
        let of_user = match filter.user {
            None => "CAST($2 AS TEXT) IS NULL",
            Some(_) => {
                concat!("(kind = 'user_disclosed' AND detail IN ", ids_of!("$2"), "
                OR kind = 'user_deleted' AND revision IN (SELECT revision FROM deleted_users WHERE digest IN ", ids_of!("$2"), ")
                OR kind IN ('interaction_deleted', 'labels_edited') AND revision IN (SELECT revision FROM corrections WHERE digest IN ", ids_of!("$2"), ")
                OR kind IN ('users_merged', 'merge_undone')
                    AND (substr(detail, 1, 32) IN ", ids_of!("$2"), " OR substr(detail, 39) IN ", ids_of!("$2"), ")
                OR request_id IN (SELECT id FROM requests JOIN coverage ON request = requests.number WHERE digest IN ", ids_of!("$2"), "
                                UNION SELECT id FROM requests WHERE scope = 'everyone')
                 AND (kind <> 'user_removed_from_request' OR revision IN (SELECT revision FROM coverage JOIN removals USING (removal) WHERE digest IN ", ids_of!("$2"), ")))")
            }
        };
        let text = format!(
            "SELECT * FROM events WHERE {of_kind} AND {of_user} AND (CAST($3 AS TEXT) IS NULL OR attribute = $3) AND at >= $4 AND at < $5"
        );
        let [since, until] = filter.period.bounds();
        let query = sql!(
            window.over(&text, "number"),
            filter.kind.map(|kind| kind.to_string()),
            filter.user.as_ref().map(|user| user.digest().to_string()),
            filter.attribute.as_ref().map(AttributeName::as_str),
            since,
            until,
        );
        self.page(query, window, event).await
    }

    /// All events of one kind, oldest first.
    pub async fn events_of(&mut self, kind: EventKind) -> Result<Vec<Event>> {
        self.all(
            sql!("SELECT * FROM events WHERE kind = $1 ORDER BY number", kind.to_string()).persistent(false),
            event,
        )
        .await
    }

    pub async fn first_event(&mut self, kind: EventKind) -> Result<Option<Event>> {
        let filter = EventFilter { kind: Some(kind), ..EventFilter::default() };
        Ok(self.events(&filter, Window { limit: 1, ..Window::ALL }).await?.items.pop())
    }
}
