//! Last.fm: LFM-2b in its own files, its small subset with RecBole headers, and the User Groups.

use std::path::Path;

use encoding_rs::UTF_8;
use recuse_core::dataset::{AttributeName, ItemDetails, Label};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use super::compressed::find;
use super::intake::Intake;
use super::plain::{self, Layout};
use super::table::Table;

pub const EVENTS: &str = "listening-events.tsv";
pub const COUNTS: &str = "listening-counts.tsv";

pub const GROUP_EVENTS: &str = "user_events.txt";

/// Tracks are the items. The files without times are sorted by track, so their order would withhold the same kind of
/// track from everyone, and is scrambled.
const TRACKS: Layout = Layout { item: &["track_id"], ..Layout::PLAIN };

pub fn read_events(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    plain::read_interactions_file(&find(folder, EVENTS), TRACKS, progress, intake)?;
    read_users(folder, progress, intake)
}

pub fn read_counts(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    plain::read_interactions_file(&find(folder, COUNTS), TRACKS, progress, intake)?;
    intake.scramble();
    read_users(folder, progress, intake)
}

fn read_users(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    let names = declare_attributes(intake)?;
    let table =
        Table::with_header(&find(folder, "users.tsv"), &[plain::USER, &["country"], &["age"], &["gender"]], progress)?;
    let columns = [table.required(&["country"])?, table.required(&["age"])?, table.required(&["gender"])?];
    let id = table.required(plain::USER)?;
    plain::read_labels(table, id, &columns.into_iter().zip(names).collect::<Vec<_>>(), intake)
}

/// Its users and tracks have no id column: row n, from 0, is user or track n.
pub fn read_subset(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    plain::read_interactions_file(&find(folder, "dataset.inter"), Layout::PLAIN, progress, intake)?;
    intake.scramble();
    let open = |file, columns: &[&str]| Table::fixed(&find(folder, file), "\t", columns, UTF_8, progress);
    let names = declare_attributes(intake)?;
    open("demographics.tsv", &["country", "age", "gender", "signed_up"])?.for_each(|row| {
        let user = (row.line - 1).to_string();
        (0..).zip(&names).try_for_each(|(column, name)| intake.add_label(row, &user, name, row.cell(column)))
    })?;
    if !find(folder, "tracks.tsv").exists() {
        return Ok(());
    }
    open("tracks.tsv", &["artist", "track", "country"])?.for_each(|row| {
        let details = ItemDetails { title: Some(format!("{}: {}", row.cell(0), row.cell(1))), categories: None };
        intake.add_details(row, &(row.line - 1).to_string(), details)
    })
}

/// LastFM User Groups (Kowald et al. 2020). Artists are the items, and a user's group is the attribute `mainstream`.
pub fn read_groups(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    let columns = ["user_id", "item_id", "", "", "timestamp"];
    plain::read_interactions(
        Table::fixed(&find(folder, GROUP_EVENTS), "\t", &columns, UTF_8, progress)?,
        Layout::PLAIN,
        intake,
    )?;
    let name = "mainstream".parse()?;
    for group in ["low", "medium", "high"] {
        let table = Table::with_header(&find(folder, &format!("{group}_main_users.txt")), &[plain::USER], progress)?;
        let id = table.required(plain::USER)?;
        table.for_each(|row| intake.add_label(row, row.cell(id), &name, group))?;
    }
    Ok(())
}

/// LFM-2b writes an unknown age as -1 and an unknown gender as `n`.
fn declare_attributes(intake: &mut Intake) -> Result<[AttributeName; 3]> {
    for (name, unknown) in [("age", "-1"), ("gender", "n")] {
        let missing = &mut intake.shared.attributes.entry(name.parse()?).or_default().missing;
        missing.extend(Label::parse(unknown)?.filter(|unknown| !missing.contains(unknown)));
    }
    Ok(["country".parse()?, "age".parse()?, "gender".parse()?])
}
