//! Which of a table's rows count.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;

use itertools::Itertools;
use recuse_core::dataset::Label;
use recuse_core::error::{Code, Error, Result};

use super::{Column, Row, Table};

const MAX_VALUES_SHOWN: usize = 10;

/// Only the rows count in which a column has one of these values.
#[derive(Clone, Debug)]
pub struct RowFilter {
    pub column: String,
    /// They are compared as labels are: `Buy` is `buy`, and `1.0` is `1`.
    pub values: Vec<Label>,
}

impl FromStr for RowFilter {
    type Err = Error;

    /// From `COLUMN=VALUE,VALUE`.
    fn from_str(text: &str) -> Result<Self> {
        let (column, values) =
            text.split_once('=').ok_or_else(|| Code::InvalidParameter.because("expected a name, `=` and values"))?;
        Ok(Self { column: column.into(), values: values.split(',').map(Label::parse).flatten_ok().try_collect()? })
    }
}

/// The filters on one table. A row must pass all.
pub struct Filters<'a> {
    path: PathBuf,
    all: Vec<Filter<'a>>,
}

impl<'a> Filters<'a> {
    pub fn on(table: &mut Table, filters: &'a [RowFilter]) -> Result<Self> {
        Ok(Self {
            path: table.path().into(),
            all: filters.iter().map(|filter| Filter::on(table, filter)).try_collect()?,
        })
    }

    pub fn pass(&mut self, row: &Row) -> bool {
        // Each sees every row, so that it can name the values that it has met.
        self.all.iter_mut().map(|filter| filter.passes(row)).filter(|passes| !passes).count() == 0
    }

    /// Refuses a filter that no row has passed, which is probably mistyped.
    pub fn check_values(&self) -> Result<()> {
        self.all.iter().try_for_each(Filter::check_values).map_err(|cause| Error::file(&self.path, cause))
    }
}

/// A filter on one table, with the values that it has met.
struct Filter<'a> {
    filter: &'a RowFilter,
    column: usize,
    has_passed: bool,
    others: BTreeSet<String>,
}

impl<'a> Filter<'a> {
    fn on(table: &mut Table, filter: &'a RowFilter) -> Result<Self> {
        let column = table.required(Column::called(&[]).named(Some(&filter.column)).with_flag("--only"), "filter")?;
        Ok(Self { filter, column, has_passed: false, others: BTreeSet::new() })
    }

    fn passes(&mut self, row: &Row) -> bool {
        let text = row.cell(self.column);
        let passes = Label::parse(text).ok().flatten().is_some_and(|value| self.filter.values.contains(&value));
        self.has_passed |= passes;
        if !passes && self.others.len() < MAX_VALUES_SHOWN {
            self.others.insert(format!("{text:.40}"));
        }
        passes
    }

    fn check_values(&self) -> Result<(), String> {
        let wanted = self.filter.values.iter().map(Label::expose).join(" or ");
        let cause =
            || format!("no row has {wanted} as its `{}`; its values include {:?}", self.filter.column, self.others);
        self.has_passed.then_some(()).ok_or_else(cause)
    }
}
