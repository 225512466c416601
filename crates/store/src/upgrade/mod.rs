//! Upgrades from older stored formats. No other module knows about them.
//!
//! The schema is migrated and the data converted once, on opening. A record that the log has sealed cannot be
//! rewritten, so `sealed` and `joints` bring it up to date whenever it is read.

mod format_1;
mod format_2;
mod format_3;
mod guards;
mod joints;
mod late_seal;
mod migrations;
mod old_seals;
mod properties;
mod sealed;

use recuse_core::error::Result;

use crate::Counter;
use crate::db::columns::json;
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

pub(crate) use joints::eraser_of_joint;
pub(crate) use migrations::migrate;
pub(crate) use sealed::{module_config, stored_audit, without_retired_params};

/// The stored format that this release writes.
pub const FORMAT: u32 = 4;

pub(crate) async fn is_due(read: &mut ReadTransaction) -> Result<bool> {
    let query = sql!("SELECT name FROM settings WHERE name = 'format' AND value = $1", json(&FORMAT));
    Ok(!read.any(query).await?)
}

/// Converts the data where a migration's SQL cannot. This changes no answer, and so no revision.
pub(crate) async fn convert(mut edit: WriteTransaction) -> Result<()> {
    edit.lock_for_upgrade().await?;
    // Another process may have done it while this one waited for the locks.
    if !is_due(&mut edit).await? {
        return Ok(());
    }

    // The others read the users' labels, which takes their logs.
    format_3::convert(&mut edit).await?;
    properties::convert(&mut edit).await?;
    // Format 3 was the first to note its number.
    if !edit.any(sql!("SELECT name FROM settings WHERE name = 'format'")).await? {
        format_1::convert(&mut edit).await?;
        format_2::convert(&mut edit).await?;
    }

    let text = "INSERT INTO settings VALUES ('format', $1) ON CONFLICT (name) DO UPDATE SET value = $1";
    edit.run(sql!(text, json(&FORMAT))).await?;
    // An upgrade is not to start a training at once.
    let now = edit.now;
    edit.set_counter(Counter::UpgradedAt, now).await?;
    if edit.state().await?.revision > 0 {
        edit.mark_for_vacuum().await?;
    }
    edit.commit().await
}
