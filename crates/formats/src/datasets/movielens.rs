//! The ML-100K, ML-1M and ML-10M folders, as GroupLens publishes them. Postcodes are not read.

use std::path::Path;

use encoding_rs::{UTF_8, WINDOWS_1252 as LATIN_1};
use recuse_core::dataset::{AttributeName, ItemDetails};
use recuse_core::error::Result;

use super::intake::Intake;
use super::interactions::{self, Layout};
use super::{items, users};
use crate::compressed::find;
use crate::table::Opener;

const RATINGS: [&str; 4] = ["user_id", "item_id", "rating", "timestamp"];
const MOVIES: [&str; 3] = ["item_id", "title", "categories"];

/// ML-100K's genre flags, in the order of `u.genre`.
const GENRES: [&str; 19] = [
    "unknown",
    "Action",
    "Adventure",
    "Animation",
    "Children's",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
];

/// ML-1M's occupation codes, in the order of its README.
const OCCUPATIONS: [&str; 21] = [
    "other",
    "academic/educator",
    "artist",
    "clerical/admin",
    "college/grad student",
    "customer service",
    "doctor/health care",
    "executive/managerial",
    "farmer",
    "homemaker",
    "k-12 student",
    "lawyer",
    "programmer",
    "retired",
    "sales/marketing",
    "scientist",
    "self-employed",
    "technician/engineer",
    "tradesman/craftsman",
    "unemployed",
    "writer",
];

pub fn read_100k(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let open = |file, separator, names: &[&str]| opener.open_fixed(&find(folder, file), separator, names, LATIN_1);
    interactions::read(open("u.data", "\t", &RATINGS)?, Layout::PLAIN, intake)?;
    users::read(open("u.user", "|", &["user_id", "age", "gender", "occupation", ""])?, users::ID, intake)?;
    let facts = ["item_id", "title", "release", "video_release", "url"];
    open("u.item", "|", &[&facts[..], &GENRES].concat())?.for_each(|row| {
        let flagged = (facts.len()..).zip(GENRES).filter(|&(column, _)| row.cell(column) == "1");
        let categories = Some(flagged.map(|(_, genre)| genre.to_owned()).collect());
        intake
            .add_details(
                row,
                &row.id(0)?,
                ItemDetails { title: Some(row.cell(1).to_owned()), categories, ..ItemDetails::default() },
            )
            .map(drop)
    })
}

pub fn read_1m(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let open = |file, names: &[&str]| opener.open_fixed(&find(folder, file), "::", names, LATIN_1);
    interactions::read(open("ratings.dat", &RATINGS)?, Layout::PLAIN, intake)?;
    let names: [AttributeName; 3] = ["gender".parse()?, "age".parse()?, "occupation".parse()?];
    open("users.dat", &["user_id", "gender", "age", "occupation", "postcode"])?.for_each(|row| {
        let occupation = (row.cell(3).parse().ok().and_then(|code: usize| OCCUPATIONS.get(code)))
            .ok_or_else(|| row.fault("the occupation is not a code from 0 to 20"))?;
        let mut labels = names.iter().zip([row.cell(1), row.cell(2), occupation]);
        labels.try_for_each(|(name, text)| intake.add_label(row, &row.id(0)?, name, text))
    })?;
    items::read(open("movies.dat", &MOVIES)?, items::Layout::PLAIN, intake)
}

/// It is in UTF-8, and says nothing about its users.
pub fn read_10m(folder: &Path, opener: &Opener, intake: &mut Intake) -> Result<()> {
    let open = |file, names: &[&str]| opener.open_fixed(&find(folder, file), "::", names, UTF_8);
    opener.note(folder, "it has no users.dat, so it is read as ML-10M, which has no attributes");
    interactions::read(open("ratings.dat", &RATINGS)?, Layout::PLAIN, intake)?;
    items::read(open("movies.dat", &MOVIES)?, items::Layout::PLAIN, intake)
}
