//! Vectors with their ids, in and out. A file's ending says which form it has.

use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_core::numeric::Matrix;
use recuse_core::progress::Progress;

use super::table::Table;
use super::{arrays, compressed};

const MAX_DIMENSIONS: usize = 2048;
/// Squares and sums of such values still fit an `f32`.
pub const MAX_VALUE: f32 = 1e12;

/// What a file holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Users,
    /// More vectors of the users, in which an id may repeat.
    Samples,
    Items,
    ItemBiases,
}

impl Part {
    /// What the array may be called, in a file that holds several. The first is `implicit`'s name.
    fn arrays(self) -> &'static [&'static str] {
        match self {
            Self::Users => &["user_factors", "user_vectors", "user_embeddings", "users"],
            Self::Samples => &["samples", "user_samples", "user_factors", "user_vectors"],
            Self::Items => &["item_factors", "item_vectors", "item_embeddings", "items"],
            Self::ItemBiases => &["item_biases", "item_bias", "biases"],
        }
    }

    fn owner(self) -> &'static str {
        match self {
            Self::Users | Self::Samples => "user",
            Self::Items | Self::ItemBiases => "item",
        }
    }
}

/// One row for each id, and but for samples, no id twice.
pub struct Vectors {
    pub ids: Vec<String>,
    pub matrix: Matrix,
}

/// Where `export` puts the ids of a file that cannot hold them.
fn ids_beside(path: &Path) -> PathBuf {
    path.with_extension("ids.txt")
}

impl Vectors {
    /// `ids` is the file of ids for an array that has none of its own.
    pub fn read(path: &Path, part: Part, ids: Option<&Path>, progress: &Progress) -> Result<Self> {
        let owner = part.owner();
        let fault = |cause| Error::file(path, cause);
        let (matrix, own_ids) = match compressed::ending(path).as_str() {
            "npy" => (arrays::npy_matrix(&compressed::read_all(path, progress)?).map_err(fault)?, None),
            "npz" => arrays::read_npz(path, part.arrays(), &format!("{owner}_ids"))?,
            "safetensors" => (
                arrays::safetensors_matrix(&compressed::read_all(path, progress)?, part.arrays()).map_err(fault)?,
                None,
            ),
            _ => compressed::unzipped(path, |path| read_table(Table::with_any_header(path, progress)?))?,
        };
        let ids = match (own_ids, ids) {
            (Some(own), Some(file))
                if matches!(part, Part::Users | Part::Items) && own != read_ids(file, owner, progress)? =>
            {
                let advice = "if its first column only numbers the rows, put the ids there; else leave the flag out";
                return Err(Error::file(
                    path,
                    format!("it has ids of its own, which are not those of --{owner}-ids; {advice}"),
                ));
            }
            (Some(own), _) => own,
            (None, _) if part == Part::Samples && ids_beside(path).exists() => {
                read_ids(&ids_beside(path), owner, progress)?
            }
            (None, Some(file)) => read_ids(file, owner, progress)?,
            (None, None) if ids_beside(path).exists() => read_ids(&ids_beside(path), owner, progress)?,
            (None, None) => {
                return Err(Error::file(
                    path,
                    format!("it holds no ids; pass --{owner}-ids FILE, with one id for each row"),
                ));
            }
        };
        let vectors = Self { ids, matrix };
        vectors.flaw(part).map_or(Ok(vectors), |flaw| Err(Error::file(path, flaw)))
    }

    fn flaw(&self, part: Part) -> Option<String> {
        let Self { ids, matrix } = self;
        let owner = part.owner();
        let unusable = |vector: &[f32]| vector.iter().any(|value| value.is_nan() || value.abs() > MAX_VALUE);
        if ids.len() != matrix.rows() {
            Some(format!(
                "it has {} rows of {} values, but there are {} {owner} ids",
                matrix.rows(),
                matrix.dim(),
                ids.len()
            ))
        } else if part == Part::ItemBiases && matrix.dim() != 1 {
            Some(format!("expected one bias for each item, and found {}", matrix.dim()))
        } else if matrix.dim() > MAX_DIMENSIONS {
            Some(format!("its vectors have {} values, and the limit is {MAX_DIMENSIONS}", matrix.dim()))
        } else if let Some(row) = matrix.iter().position(unusable) {
            Some(format!("the {owner} {:?} has a value that is not finite, or is beyond {MAX_VALUE:e}", ids[row]))
        } else {
            ids.iter()
                .duplicates()
                .next()
                .filter(|_| part != Part::Samples)
                .map(|id| format!("the {owner} {id:?} has two rows"))
        }
    }

    /// Whether [`Self::files`] knows this kind of file.
    pub fn check_name(path: &Path) -> Result<()> {
        let known = ["csv", "npy", "npz", "safetensors"].contains(&compressed::ending(path).as_str());
        known.then_some(()).ok_or_else(|| Error::file(path, "the name must end in .csv, .npy, .npz or .safetensors"))
    }

    /// The files to write, with their content: the one at `path`, and its ids if it cannot hold them.
    pub fn files(&self, path: &Path, part: Part) -> Result<Vec<(PathBuf, Vec<u8>)>> {
        Self::check_name(path)?;
        let name = part.arrays()[0];
        let fault = |cause| Error::file(path, cause);
        let array = match compressed::ending(path).as_str() {
            "csv" => return Ok(vec![(path.into(), self.to_csv(part).map_err(fault)?)]),
            "npy" => arrays::to_npy(&self.matrix),
            "npz" => arrays::to_npz(name, &self.matrix),
            _ => arrays::to_safetensors(name, &self.matrix),
        };
        let ids = self.ids.iter().flat_map(|id| id.bytes().chain([b'\n'])).collect();
        Ok(vec![(path.into(), array.map_err(fault)?), (ids_beside(path), ids)])
    }

    fn to_csv(&self, part: Part) -> io::Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        let dimensions = (0..self.matrix.dim()).map(|dimension| format!("d{dimension}"));
        writer.write_record([format!("{}_id", part.owner())].into_iter().chain(dimensions))?;
        self.ids.iter().zip(self.matrix.iter()).try_for_each(|row| writer.serialize(row))?;
        writer.into_inner().map_err(|cause| cause.into_error())
    }
}

fn number(text: &str) -> Option<f32> {
    text.parse().ok().or_else(|| text.replace(',', ".").parse().ok())
}

fn read_table(table: Table) -> Result<(Matrix, Option<Vec<String>>)> {
    let names = table.names();
    let is_id =
        |name: &String| name.to_lowercase().ends_with("id") || ["user", "item"].contains(&name.to_lowercase().as_str());
    // A data frame's index may stand before the id, or a spreadsheet have moved it.
    let id = names.iter().position(is_id).unwrap_or(0);
    let mut columns = (0..names.len()).filter(|&column| column != id && !names[column].is_empty()).collect_vec();
    // Dimensions that are numbered, such as d0 and d1, go by their numbers.
    let place =
        |&column: &usize| names[column].trim_start_matches(|letter: char| !letter.is_ascii_digit()).parse::<u16>().ok();
    if columns.iter().all(|column| place(column).is_some()) {
        columns.sort_by_key(place);
    }
    if columns.is_empty() || columns.iter().any(|&column| is_id(&names[column])) {
        return Err(table.fault("expected one column of ids, and one for each dimension"));
    } else if columns.iter().any(|&column| number(&names[column]).is_some() && names[column].parse::<u16>().is_err()) {
        return Err(table.fault("this is a vector, and a header such as `id,d0,d1` must come first"));
    }
    let mut ids = Vec::new();
    let mut values = Vec::new();
    table.for_each(|row| {
        ids.push(row.cell(id).to_owned());
        for text in columns.iter().map(|&column| row.cell(column)) {
            values.push(number(text).ok_or_else(|| row.fault(format!("{text:.40?} is not a finite number")))?);
        }
        Ok(())
    })?;
    Ok((Matrix::new(ids.len(), columns.len(), values), Some(ids)))
}

/// One id a line, below the header `user_id` or `item_id` or none; or an `.npy` file.
fn read_ids(path: &Path, owner: &str, progress: &Progress) -> Result<Vec<String>> {
    if compressed::ending(path) == "npy" {
        return arrays::npy_ids(&compressed::read_all(path, progress)?).map_err(|cause| Error::file(path, cause));
    }
    let mut ids = Vec::new();
    Table::fixed(path, "\n", &[&format!("{owner}_id")], UTF_8, progress)?.for_each(|row| {
        ids.push(row.cell(0).to_owned());
        Ok(())
    })?;
    Ok(ids)
}
