//! Vectors with their ids, in and out. A file's ending says which form it has.

use std::io;
use std::path::{Path, PathBuf};

use encoding_rs::UTF_8;
use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_core::numeric::{Matrix, UNUSABLE, first_unusable};
use recuse_core::text::as_cell;

use super::arrays::{self, Arrays};
use super::table::{self, Content, Expected};
use crate::cells::ids::Ids;
use crate::compressed;
use crate::table::{Column, Header, Opener};

const MAX_DIMENSIONS: usize = 2048;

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
    pub ids: Ids,
    pub matrix: Matrix,
}

/// Where `export` puts the ids of a file that cannot hold them.
fn ids_beside(path: &Path) -> PathBuf {
    path.with_extension("ids.txt")
}

/// A file of vectors, with what the user said about it.
#[derive(Clone, Copy)]
pub struct VectorFile<'a> {
    pub path: &'a Path,
    pub part: Part,
    /// The file of ids, for one that has none of its own.
    pub ids: Option<&'a Path>,
    /// A table's columns that are no dimensions.
    pub ignored_columns: &'a [String],
}

impl VectorFile<'_> {
    /// Also returns the items' biases, if the file has them.
    pub fn read(self, opener: &Opener) -> Result<(Vectors, Option<Vectors>)> {
        let Self { path, part, .. } = self;
        let Content { matrix, ids, biases, mut notes } = self.content(opener)?;
        let exported = path.with_extension(format!("biases.{}", compressed::ending(path)));
        if part == Part::Items && exported.exists() {
            notes.push(format!("the biases in {} count only if --item-biases names them", exported.display()));
        }
        notes.iter().for_each(|note| opener.note(path, note));
        let ids = self.choose_ids(ids, opener)?;

        let checked =
            |vectors: Vectors, part| vectors.flaw(part).map_or(Ok(vectors), |flaw| Err(Error::file(path, flaw)));
        let biases = biases.filter(|_| part == Part::Items).map(|matrix| Vectors { ids: ids.clone(), matrix });
        Ok((
            checked(Vectors { ids, matrix }, part)?,
            biases.map(|biases| checked(biases, Part::ItemBiases)).transpose()?,
        ))
    }

    fn content(self, opener: &Opener) -> Result<Content> {
        let Self { path, part, .. } = self;
        let fault = |cause| Error::file(path, cause);
        let mut arrays = match compressed::ending(path).as_str() {
            "npy" => Arrays::of_npy(compressed::read_all(path, opener.progress)?),
            "npz" => Arrays::of_npz(path)?,
            "safetensors" => Arrays::of_safetensors(&compressed::read_all(path, opener.progress)?).map_err(fault)?,
            _ => {
                let expected = Expected {
                    owner: part.owner(),
                    other_owner: if part.owner() == "user" { "item" } else { "user" },
                    is_biases: part == Part::ItemBiases,
                    has_ids_elsewhere: self.ids.is_some() && part != Part::Samples,
                    ignored: self.ignored_columns,
                };
                return opener.unzipped(path, |path| table::read(opener.open(path, Header::OfVectors)?, &expected));
            }
        };

        let ids = arrays.take_ids(&format!("{}_ids", part.owner())).map_err(fault)?;
        let matrix = arrays.take_one_of(part.arrays()).map_err(fault)?;
        let biases = if part == Part::Items { arrays.take(Part::ItemBiases.arrays()).map_err(fault)? } else { None };
        let unused = arrays.names().filter(|name| name.to_lowercase().contains("bias") && !name.contains("user"));
        let note = |name| format!("its array `{name}` is not used; if it has the items' biases, name it `item_biases`");
        let notes = unused.filter(|_| part == Part::Items).map(note).collect();
        Ok(Content { matrix, ids, biases, notes })
    }

    fn choose_ids(self, own: Option<Ids>, opener: &Opener) -> Result<Ids> {
        let Self { path, part, ids, .. } = self;
        let owner = part.owner();
        let beside = Some(ids_beside(path)).filter(|beside| beside.exists());
        let file = if part == Part::Samples { beside.as_deref().or(ids) } else { ids.or(beside.as_deref()) };
        match (own, file) {
            (Some(own), Some(file))
                if ids.is_some()
                    && matches!(part, Part::Users | Part::Items)
                    && own.usual != read_ids(file, owner, opener)?.usual =>
            {
                let cause = format!("it has ids of its own, which are not those of --{owner}-ids; leave that flag out");
                Err(Error::file(path, cause))
            }
            (Some(own), _) => Ok(own),
            (None, Some(file)) => read_ids(file, owner, opener),
            (None, None) => {
                Err(Error::file(path, format!("it holds no ids; pass --{owner}-ids FILE, with one id for each row")))
            }
        }
    }
}

impl Vectors {
    fn flaw(&self, part: Part) -> Option<String> {
        let Self { ids: Ids { usual: ids, .. }, matrix } = self;
        let owner = part.owner();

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
        } else if let Some(row) = matrix.iter().position(|vector| first_unusable(vector).is_some()) {
            Some(format!("the {owner} {:?} has a value that {UNUSABLE}", ids[row]))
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
        let ids = self.ids.usual.iter().flat_map(|id| id.bytes().chain([b'\n'])).collect();
        Ok(vec![(path.into(), array.map_err(fault)?), (ids_beside(path), ids)])
    }

    fn to_csv(&self, part: Part) -> io::Result<Vec<u8>> {
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(Vec::new());
        let dimensions = (0..self.matrix.dim()).map(|dimension| format!("d{dimension}"));
        writer.write_record([format!("{}_id", part.owner())].into_iter().chain(dimensions))?;
        self.ids
            .usual
            .iter()
            .map(|id| as_cell(id))
            .zip(self.matrix.iter())
            .try_for_each(|row| writer.serialize(row))?;
        writer.into_inner().map_err(|cause| cause.into_error())
    }
}

/// One id a line, below the header `user_id` or `item_id` or none; a table with that column; or an `.npy` file.
fn read_ids(path: &Path, owner: &str, opener: &Opener) -> Result<Ids> {
    if compressed::ending(path) == "npy" {
        return arrays::npy_ids(&compressed::read_all(path, opener.progress)?)
            .map_err(|cause| Error::file(path, cause));
    }
    let name = format!("{owner}_id");
    let names = [name.as_str(), owner, "id"];
    let column = Column::called(&names);
    let mut table = match opener.open(path, Header::of_labels(&[column])) {
        Ok(table) if table.unused().len() > 1 && table.has_header_on_top() => table,
        _ => opener.open_fixed(path, "\n", &[&name], UTF_8)?,
    };
    let column = table.required(column, "id")?;
    let mut ids = Ids::default();
    table.for_each(|row| {
        if row.cell(column).contains('\t') {
            return Err(
                row.fault(format!("the file has several columns; name that of the ids `{name}` in its first line"))
            );
        }
        ids.push(row.id(column)?);
        Ok(())
    })?;
    Ok(ids)
}
