//! Vectors in a table: a column for each dimension, or one that holds them all.

use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_core::numeric::Matrix;

use crate::cells::ids::Ids;
use crate::cells::vectors;
use crate::table::{Row, Table, simplified};

/// What people call a data frame's index once it is a column.
const INDEX_NAMES: [&str; 6] = ["index", "level0", "row", "rownumber", "rownum", "rowid"];
const BIAS_NAMES: [&str; 5] = ["bias", "biases", "itembias", "userbias", "intercept"];
/// With fewer rows, values may count them by chance.
const ID_STEMS: [&str; 12] =
    ["u", "i", "uu", "gu", "user", "item", "movie", "product", "customer", "member", "visitor", "row"];
const MIN_ROWS_TO_TELL: usize = 4;

/// What a file of vectors holds.
pub struct Content {
    pub matrix: Matrix,
    pub ids: Option<Ids>,
    pub biases: Option<Matrix>,
    pub notes: Vec<String>,
}

/// What the caller knows of the table.
pub struct Expected<'a> {
    pub owner: &'static str,
    /// Whose vectors they are not: `user` or `item`.
    pub other_owner: &'static str,
    /// The table has only biases, which are then its one dimension.
    pub is_biases: bool,
    /// There is a file of ids, so the table may have none.
    pub has_ids_elsewhere: bool,
    pub ignored: &'a [String],
}

/// A column, and its name.
type Named = (usize, String);

/// Where a row has its vector.
enum Shape {
    List(Named),
    Dimensions(Vec<Named>),
}

pub fn read(mut table: Table, expected: &Expected) -> Result<Content> {
    let is_ignored = |name: &str| expected.ignored.iter().any(|ignored| simplified(ignored) == simplified(name));
    let all = table.unused().into_iter().map(|column| (column, table.name(column).to_owned()));
    let mut columns = all.filter(|(_, name)| name.is_empty() || !is_ignored(name)).collect_vec();

    let id = id_column(&table, &columns, expected)?;
    columns.retain(|(column, name)| Some(*column) != id && !name.is_empty() && !is_one_of(&INDEX_NAMES, name));
    let bias = columns.iter().position(|(_, name)| !expected.is_biases && is_one_of(&BIAS_NAMES, name));
    let bias = bias.map(|place| columns.remove(place).0);
    if columns.is_empty() {
        return Err(table.fault("expected one column of ids, and one for each dimension or one with the whole vector"));
    }
    for column in columns.iter().map(|&(column, _)| column).chain(id).chain(bias) {
        table.read_as(column, "vector")?;
    }
    let id_is_index = id.is_some_and(|id| !is_id_name(table.name(id)));

    let path = table.path().to_owned();
    let mut shape = None;
    let mut ids = Ids::default();
    let mut values = Vec::new();
    let mut biases = Vec::new();
    let mut rows = 0;
    table.for_each(|row| {
        let shape = match &mut shape {
            Some(shape) => shape,
            None => shape.insert(Shape::of(row, &columns, expected.is_biases)?),
        };
        let vector = shape.vector_in(row)?;
        if vector.len() * rows != values.len() {
            return Err(row.fault(format!(
                "this vector has {} values, and those above {}",
                vector.len(),
                values.len() / rows
            )));
        }
        rows += 1;
        values.extend(vector);
        if let Some(column) = id {
            if id_is_index && vectors::value(row.cell(column)).is_some_and(|value| value.fract() != 0.0) {
                let owner = expected.owner;
                return Err(row.fault(format!("its first column has fractions, so it holds no ids; pass --{owner}-ids FILE, with one id for each row")));
            }
            ids.push(row.id(column)?);
        }
        biases.extend(bias.map(|column| value_in(row, column)).transpose()?);
        Ok(())
    })?;

    let shape = shape.expect("a table without rows is refused");
    let matrix = Matrix::new(rows, values.len() / rows, values);
    if let Some(name) = shape.row_numbers_in(&matrix).filter(|_| !expected.is_biases) {
        return Err(Error::file(&path, no_dimension(name, "only numbers the rows")));
    }

    let ignored = columns.iter().filter(|column| !shape.columns().contains(column)).map(|(_, name)| name).join(", ");
    let mut notes = Vec::from_iter((!ignored.is_empty()).then(|| format!("ignored the columns {ignored}")));
    let ids_number_rows = id_is_index && ids.usual.iter().zip(0..).all(|(id, row)| *id == row.to_string());
    if ids_number_rows && !expected.has_ids_elsewhere {
        notes.push(
            "its ids are the row numbers 0, 1, 2 ...; if those are not the ids, give them in a file of ids".into(),
        );
    }
    let has_ids = id.is_some() && !(ids_number_rows && expected.has_ids_elsewhere);
    Ok(Content { matrix, ids: has_ids.then_some(ids), biases: bias.map(|_| Matrix::new(rows, 1, biases)), notes })
}

/// The one that is named so, wherever an index or a spreadsheet has moved it. Otherwise the first.
fn id_column(table: &Table, columns: &[Named], expected: &Expected) -> Result<Option<usize>> {
    let named = columns.iter().filter(|(_, name)| is_id_name(name) && !is_one_of(&INDEX_NAMES, name)).collect_vec();
    match named[..] {
        [(_, name)] if simplified(name).trim_end_matches("id") == expected.other_owner => {
            Err(table.fault(format!("its ids are in a column `{name}`; are the two tables of vectors swapped?")))
        }
        [(column, _)] => Ok(Some(*column)),
        [] => Ok(id_without_a_name(table, columns, expected.has_ids_elsewhere)),
        _ => Err(table.fault(format!(
            "expected one column of ids, and found {}; rename any that is a dimension, and leave the others out with --ignore-columns",
            named.iter().map(|(_, name)| name).join(", ")
        ))),
    }
}

/// The id column of a table in which none is named like one.
fn id_without_a_name(table: &Table, columns: &[Named], has_ids_elsewhere: bool) -> Option<usize> {
    let are_numbered = |columns: &[Named]| columns.iter().all(|(_, name)| numbered(name).is_some());
    let is_vector = |columns: &[Named]| columns.len() == 1 || (!columns.is_empty() && are_numbered(columns));
    if let Some(index) = table.index() {
        let others = columns.iter().filter(|&&(column, _)| column != index).cloned().collect_vec();
        if !table.name(index).is_empty() || is_vector(&others) {
            return Some(index);
        }
    }
    let stem = |(_, name): &Named| numbered(name).map(|(stem, _)| stem.to_owned()).filter(|stem| !stem.is_empty());
    match columns {
        _ if has_ids_elsewhere && is_vector(columns) => None,
        // An index may stand before a column of ids with a name of its own, such as `sku`.
        [(_, first), (second, name), rest @ ..]
            if (first.is_empty() || is_one_of(&INDEX_NAMES, first))
                && name.len() > 2
                && numbered(name).is_none()
                && is_vector(rest) =>
        {
            Some(*second)
        }
        // Columns such as d0 and d1 are dimensions, also if they come first.
        [first, second, ..] if stem(first).is_some() && stem(first) == stem(second) => None,
        _ => columns.first().map(|&(column, _)| column),
    }
}

impl Shape {
    fn of(first: &Row, columns: &[Named], is_biases: bool) -> Result<Self> {
        let is_list = |&&(column, _): &&Named| {
            let text = first.cell(column);
            // 1,5 is a number among others, and a list on its own.
            let is_number = vectors::value(text).is_some() && (is_biases || columns.len() > 1);
            !is_number && vectors::list(text).is_some()
        };
        match columns.iter().filter(is_list).collect_vec()[..] {
            [] => Self::dimensions(first, columns),
            [list] => Ok(Self::List(list.clone())),
            [(_, one), (_, other), ..] => {
                Err(first
                    .fault(format!("both `{one}` and `{other}` hold vectors; leave one out with --ignore-columns")))
            }
        }
    }

    /// Those that are numbered, such as d0 and d1, go by their numbers, and no other number belongs among them.
    fn dimensions(first: &Row, columns: &[Named]) -> Result<Self> {
        let stems = columns.iter().filter_map(|(_, name)| numbered(name)).map(|(stem, _)| stem);
        // There may be several families, such as NeuMF's gmf_0 and mlp_0.
        let families = stems.duplicates().collect_vec();
        if families.is_empty() {
            return Ok(Self::Dimensions(columns.into()));
        }

        let number = |name: &str| {
            let (stem, number) = numbered(name)?;
            Some((families.iter().position(|&family| family == stem)?, number))
        };
        let (dimensions, others): (Vec<_>, Vec<_>) =
            columns.iter().cloned().partition(|(_, name)| number(name).is_some());
        match others.iter().find(|&&(column, _)| vectors::value(first.cell(column)).is_some()) {
            Some((_, name)) => Err(first.fault(no_dimension(name, "is not named like the dimensions"))),
            None => Ok(Self::Dimensions(dimensions.into_iter().sorted_by_key(|(_, name)| number(name)).collect())),
        }
    }

    fn columns(&self) -> &[Named] {
        match self {
            Self::List(list) => std::slice::from_ref(list),
            Self::Dimensions(dimensions) => dimensions,
        }
    }

    /// The name of a dimension that is not called like one, and counts the rows from 0 or 1.
    fn row_numbers_in(&self, matrix: &Matrix) -> Option<&str> {
        let Self::Dimensions(dimensions) = self else { return None };
        let counts_from =
            |first: u32, place: usize| matrix.iter().zip(first..).all(|(vector, row)| vector[place] == row as f32);
        let counts = |place| matrix.rows() >= MIN_ROWS_TO_TELL && (counts_from(0, place) || counts_from(1, place));
        let mut names = dimensions.iter().map(|(_, name)| name.as_str()).enumerate();
        names.find(|&(place, name)| numbered(name).is_none() && counts(place)).map(|(_, name)| name)
    }

    fn vector_in(&self, row: &Row) -> Result<Vec<f32>> {
        match self {
            Self::Dimensions(columns) => columns.iter().map(|&(column, _)| value_in(row, column)).collect(),
            Self::List((column, _)) => {
                let text = row.cell(*column);
                vectors::list(text).ok_or_else(|| row.fault(format!("{text:.60?} is not a whole list of numbers")))
            }
        }
    }
}

fn value_in(row: &Row, column: usize) -> Result<f32> {
    let text = row.cell(column);
    vectors::value(text).ok_or_else(|| row.fault(format!("{text:.40?} is not a finite number")))
}

fn no_dimension(name: &str, why: &str) -> String {
    format!("the column `{name}` {why}; if it is no dimension, leave it out with `--ignore-columns '{name}'`")
}

fn is_one_of(names: &[&str], name: &str) -> bool {
    names.contains(&simplified(name).as_str())
}

/// `id` must be a word of its own, as in `user_id` or `movieId`, or end a usual name. `paid` and `android` are no ids.
fn is_id_name(name: &str) -> bool {
    let Some((stem, ending)) = name.split_at_checked(name.len().saturating_sub(2)) else { return false };
    let starts_word =
        !stem.ends_with(char::is_alphabetic) || (stem.ends_with(char::is_lowercase) && ending.starts_with('I'));
    (ending.eq_ignore_ascii_case("id") && (starts_word || is_one_of(&ID_STEMS, stem)))
        || is_one_of(&["user", "item"], name)
}

/// The stem and the number of a name such as `d12`.
fn numbered(name: &str) -> Option<(&str, u16)> {
    let name = name.trim_end_matches([']', ')']);
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    Some((stem, name[stem.len()..].parse().ok()?))
}
