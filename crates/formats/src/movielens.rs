//! The ML-100K and ML-1M folders, as GroupLens publishes them. Postcodes are not read.

use std::path::Path;

use encoding_rs::WINDOWS_1252 as LATIN_1;
use recuse_core::dataset::{AttributeName, ItemDetails};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use super::compressed::find;
use super::intake::Intake;
use super::plain::{self, Layout};
use super::table::Table;

const RATINGS: [&str; 4] = ["user_id", "item_id", "rating", "timestamp"];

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

pub fn read_100k(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    let open = |file, separator, names: &[&str]| Table::fixed(&find(folder, file), separator, names, LATIN_1, progress);
    plain::read_interactions(open("u.data", "\t", &RATINGS)?, Layout::PLAIN, intake)?;
    plain::read_users(open("u.user", "|", &["user_id", "age", "gender", "occupation", ""])?, plain::USER, intake)?;
    let facts = ["item_id", "title", "release", "video_release", "url"];
    open("u.item", "|", &[&facts[..], &GENRES].concat())?.for_each(|row| {
        let flagged = (facts.len()..).zip(GENRES).filter(|&(column, _)| row.cell(column) == "1");
        let categories = Some(flagged.map(|(_, genre)| genre.to_owned()).collect());
        intake.add_details(row, row.cell(0), ItemDetails { title: Some(row.cell(1).to_owned()), categories })
    })
}

pub fn read_1m(folder: &Path, progress: &Progress, intake: &mut Intake) -> Result<()> {
    let open = |file, names: &[&str]| Table::fixed(&find(folder, file), "::", names, LATIN_1, progress);
    plain::read_interactions(open("ratings.dat", &RATINGS)?, Layout::PLAIN, intake)?;
    let names: [AttributeName; 3] = ["gender".parse()?, "age".parse()?, "occupation".parse()?];
    open("users.dat", &["user_id", "gender", "age", "occupation", "postcode"])?.for_each(|row| {
        let occupation = (row.cell(3).parse().ok().and_then(|code: usize| OCCUPATIONS.get(code)))
            .ok_or_else(|| row.fault("the occupation is not a code from 0 to 20"))?;
        let mut labels = names.iter().zip([row.cell(1), row.cell(2), occupation]);
        labels.try_for_each(|(name, text)| intake.add_label(row, row.cell(0), name, text))
    })?;
    plain::read_items(open("movies.dat", &["item_id", "title", "categories"])?, plain::ITEM, intake)
}
