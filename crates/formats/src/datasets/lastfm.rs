//! Last.fm: LFM-2b in its own files, its small subset with RecBole headers, and the User Groups.

use std::path::Path;

use encoding_rs::UTF_8;
use recuse_core::dataset::{AttributeName, ItemDetails, Label};
use recuse_core::error::Result;

use super::intake::Intake;
use super::interactions::{self, Layout, USER};
use crate::cells::ids::Id;
use crate::compressed::find;
use crate::table::{Column, Header, Opener};

pub const EVENTS: &str = "listening-events.tsv";
pub const COUNTS: &str = "listening-counts.tsv";

pub const GROUP_EVENTS: &str = "user_events.txt";

/// Tracks are the items. The files without times are sorted by track, so their order would withhold the same kind of
/// track from everyone, and is scrambled.
const TRACKS: Layout = Layout { item: Column::called(&["track_id"]), ..Layout::PLAIN };

pub fn read_events(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    interactions::read(opener.open(&find(folder, EVENTS), TRACKS.header())?, TRACKS, intake)?;
    read_users(folder, opener, intake)
}

pub fn read_counts(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    interactions::read(opener.open(&find(folder, COUNTS), TRACKS.header())?, TRACKS, intake)?;
    intake.scramble();
    read_users(folder, opener, intake)
}

/// The country `NA` is Namibia.
fn read_users(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let mut table = opener.open(&find(folder, "users.tsv"), Header::of_labels(&[USER]))?;
    let id = table.required(USER, "user id")?;
    let mut attributes = Vec::new();
    for name in declare_attributes(intake)? {
        attributes.push((table.required(Column::called(&[name.as_str()]), "attribute")?, name));
    }
    table.for_each(|row| {
        attributes.iter().try_for_each(|(column, name)| intake.add_label(row, &row.id(id)?, name, row.cell(*column)))
    })
}

/// Its users and tracks have no id column: row n, from 0, is user or track n.
pub fn read_subset(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    interactions::read(opener.open(&find(folder, "dataset.inter"), Layout::PLAIN.header())?, Layout::PLAIN, intake)?;
    intake.scramble();
    let open = |file, columns: &[&str]| opener.open_fixed(&find(folder, file), "\t", columns, UTF_8);
    let names = declare_attributes(intake)?;
    open("demographics.tsv", &["country", "age", "gender", "signed_up"])?.for_each(|row| {
        let user = (row.line - 1).to_string();
        (0..)
            .zip(&names)
            .try_for_each(|(column, name)| intake.add_label(row, &Id::as_it_is(&user), name, row.cell(column)))
    })?;
    if !find(folder, "tracks.tsv").exists() {
        return Ok(());
    }
    open("tracks.tsv", &["artist", "track", "country"])?.for_each(|row| {
        let details =
            ItemDetails { title: Some(format!("{}: {}", row.cell(0), row.cell(1))), ..ItemDetails::default() };
        intake.add_details(row, &Id::as_it_is(&(row.line - 1).to_string()), details).map(drop)
    })
}

/// LastFM User Groups (Kowald et al. 2020). Artists are the items, and a user's group is the attribute `mainstream`.
pub fn read_groups(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let columns = ["user_id", "item_id", "", "", "timestamp"];
    interactions::read(opener.open_fixed(&find(folder, GROUP_EVENTS), "\t", &columns, UTF_8)?, Layout::PLAIN, intake)?;
    let name = "mainstream".parse()?;
    for group in ["low", "medium", "high"] {
        let mut table = opener.open(&find(folder, &format!("{group}_main_users.txt")), Header::with(&[USER]))?;
        let id = table.required(USER, "user id")?;
        table.for_each(|row| intake.add_label(row, &row.id(id)?, &name, group))?;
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
