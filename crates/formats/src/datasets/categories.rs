//! The categories in the cells of a table of items: what parts one from the next, and a path's levels from each other.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::missing::is_na;
use recuse_core::dataset::{ItemDetails, ItemKey};
use recuse_core::error::Result;

use crate::cells::lists::{self, OfObjects, split, tidied};
use crate::table::Row;

/// MovieLens writes this for none.
const NO_GENRES: &str = "(no genres listed)";
const LIST_MARKS: [char; 2] = [',', ';'];
/// Only the first makes a path. The others need `--path-separator`, since they are found within names too.
const PATH_MARKS: [char; 6] = ['>', '/', '\\', '»', '›', '→'];

type Details = BTreeMap<ItemKey, ItemDetails>;

pub fn in_cell(row: &Row, column: usize, separator: Option<char>, path_separator: Option<&str>) -> Result<Vec<String>> {
    let text = row.value(column).filter(|&text| text != NO_GENRES).unwrap_or_default();
    let as_path = |name: &str| match path_separator {
        Some(mark) => tidied(name.split(mark)).join(" > "),
        None => name.to_owned(),
    };
    match lists::bracketed(text) {
        Some(Ok(entries)) => Ok(tidied(entries.iter().filter(|entry| !is_na(entry)).map(|entry| as_path(entry)))),
        Some(Err(OfObjects)) => Err(row.fault("the categories are objects, and must be a list of names")),
        None => Ok(split(&as_path(text), &['|', separator.unwrap_or('|')])),
    }
}

fn all_names(details: &Details) -> impl Iterator<Item = &String> {
    details.values().flat_map(|details| details.categories.iter().flatten()).unique()
}

/// `None` if the name is no path.
fn root_of(name: &str) -> Option<&str> {
    name.trim_start_matches(PATH_MARKS).split_once(PATH_MARKS).map(|(root, _)| root.trim())
}

/// A comma or a semicolon may be part of a name, as in `Toys, Games & Puzzles`. It separates if no cell has a bar,
/// and if what stands beside it is also found in other company. `unlisted` are the items whose categories stand in
/// plain text. Returns what to tell the user.
pub fn split_at_other_marks(unlisted: &[ItemKey], details: &mut Details) -> Option<String> {
    let plain = || unlisted.iter().filter_map(|item| details[item].categories.as_ref());
    if plain().any(|names| names.len() > 1) {
        return None;
    }
    let example = plain().flatten().find(|name| name.contains(LIST_MARKS))?.clone();

    // In `Home > Pots, Pans > Woks`, what follows the comma would be a path from a root that no cell starts with.
    let parts = all_names(details).map(|name| split(name, &LIST_MARKS)).collect_vec();
    let roots: HashSet<&str> =
        parts.iter().filter_map(|parts| parts.first()).map(|first| root_of(first).unwrap_or(first)).collect();
    let later_roots =
        parts.iter().flat_map(|parts| parts.iter().skip(1)).filter_map(|part| root_of(part)).collect_vec();
    let cuts_paths = !later_roots.is_empty() && !later_roots.iter().any(|root| roots.contains(root));
    if cuts_paths || parts.iter().flat_map(|parts| parts.iter().unique()).all_unique() {
        return Some(format!("cells such as {example:.60?} are one category each; --category-separator splits them"));
    }
    for item in unlisted {
        if let Some(names) = details.get_mut(item).and_then(|details| details.categories.as_mut()) {
            *names = names.iter().flat_map(|name| split(name, &LIST_MARKS)).collect();
        }
    }
    Some(format!("cells such as {example:.60?} are lists of categories; `--category-separator '|'` keeps them whole"))
}

/// What to tell the user, if several names start alike up to a mark that makes no path here.
pub fn note_on_paths(details: &Details) -> Option<String> {
    let flat = all_names(details).filter(|name| !name.contains('>') && root_of(name).is_some());
    let example = flat.duplicates_by(|name| root_of(name)).next()?;
    let mark = example.matches(PATH_MARKS).next()?;
    Some(format!(
        "categories such as {example:.60?} look like paths, but only > makes one; pass `--path-separator '{mark}'`"
    ))
}
