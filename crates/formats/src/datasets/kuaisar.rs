//! KuaiSAR's recommendation log and user features.

use std::path::Path;

use recuse_core::dataset::Label;
use recuse_core::error::Result;

use super::intake::Intake;
use super::interactions::{self, Layout};
use super::users;
use crate::compressed::find;
use crate::table::{Header, Opener, RowFilter};

pub const LOG: &str = "rec_inter.csv";

/// The log also holds what was shown and not clicked, which is no positive.
pub fn read(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let only = &[RowFilter { column: "click".into(), values: Label::parse("1")?.into_iter().collect() }];
    let layout = Layout { only, time: Layout::PLAIN.time.named(Some("timestamp")), ..Layout::PLAIN };
    interactions::read(opener.open(&find(folder, LOG), layout.header())?, layout, intake)?;
    users::read(opener.open(&find(folder, "user_features.csv"), Header::of_labels(&[users::ID]))?, users::ID, intake)
}
