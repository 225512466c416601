//! KuaiSAR's recommendation log and user features.

use std::path::Path;

use super::packed::find;
use super::plain::{self, Layout};
use super::table::Table;
use crate::dataset::Batch;
use crate::error::Result;
use crate::numeric::Progress;

pub const LOG: &str = "rec_inter.csv";

/// The log also holds what was shown and not clicked, which is no positive.
pub fn read(folder: &Path, progress: &Progress, batch: &mut Batch) -> Result<()> {
    plain::read_interactions_file(
        &find(folder, LOG),
        Layout { positive: Some(&["click"]), ..Layout::PLAIN },
        progress,
        batch,
    )?;
    plain::read_users(
        Table::with_header(&find(folder, "user_features.csv"), &[plain::USER], progress)?,
        plain::USER,
        batch,
    )
}
