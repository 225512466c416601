//! KuaiSAR's recommendation log and user features.

use std::path::Path;

use recuse_core::error::Result;
use recuse_core::progress::Progress;

use super::compressed::find;
use super::intake::Intake;
use super::plain::{self, Layout};
use super::table::Table;

pub const LOG: &str = "rec_inter.csv";

/// The log also holds what was shown and not clicked, which is no positive.
pub fn read(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    plain::read_interactions_file(
        &find(folder, LOG),
        Layout { positive: Some(&["click"]), ..Layout::PLAIN },
        progress,
        intake,
    )?;
    plain::read_users(
        Table::with_header(&find(folder, "user_features.csv"), &[plain::USER], progress)?,
        plain::USER,
        intake,
    )
}
