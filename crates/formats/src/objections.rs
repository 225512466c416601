//! A table of `user_id, attribute[, received_at][, reference]`.

use std::path::Path;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Objection, Receipt};
use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;

use crate::table::{Column, Conventions, END_OF_1970, Filters, Header, Opener, Row, RowFilter, Table, TimeColumn};

const USER: Column = Column::called(&["user_id", "user"]).with_flag("--user-column");
const ATTRIBUTE: Column =
    Column::called(&["attribute"]).with_flag("--attribute-column, or give one for all rows with --attribute");
const RECEIVED_AT: Column = Column::called(&["received_at"]).with_flag("--time-column");
const REFERENCE: Column = Column::called(&["reference"]).with_flag("--reference-column");

/// What the user says about a table of objections.
#[derive(Default)]
pub struct ObjectionTable {
    pub conventions: Conventions,
    /// For a table without one.
    pub header: Vec<String>,
    pub user_column: Option<String>,
    pub attribute_column: Option<String>,
    pub time_column: Option<String>,
    pub reference_column: Option<String>,
    /// That of every row, for a table that has no column of attributes.
    pub attribute: Option<AttributeName>,
    pub only: Vec<RowFilter>,
    pub skip_empty_ids: bool,
}

/// Where a row has its attribute.
enum AttributeSource<'a> {
    Column(usize),
    Given(&'a AttributeName),
}

struct Columns<'a> {
    user: usize,
    attribute: AttributeSource<'a>,
    times: Option<TimeColumn>,
    reference: Option<usize>,
}

impl ObjectionTable {
    /// Also returns what there is to tell about the file.
    pub fn read(&self, path: &Path, progress: &Progress) -> Result<(Vec<Objection>, Vec<String>)> {
        if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
            return Ok(Default::default());
        }
        let opener = Opener::new(&self.conventions, progress);
        let objections = opener.unzipped(path, |path| self.read_rows(opener.open(path, self.header())?))?;
        Ok((objections, opener.into_notes()))
    }

    /// The same for a file that was uploaded.
    pub fn read_bytes(&self, bytes: &[u8]) -> Result<(Vec<Objection>, Vec<String>)> {
        let fault = |cause| Error::file(&std::env::temp_dir(), cause);
        let file = tempfile::NamedTempFile::new().map_err(fault)?;
        std::fs::write(&file, bytes).map_err(fault)?;
        let renamed = |text: &String| text.replace(&*file.path().to_string_lossy(), "the file");
        let (objections, notes) = self
            .read(file.path(), &Progress::default())
            .map_err(|error| Error { detail: renamed(&error.detail), ..error })?;
        Ok((objections, notes.iter().map(renamed).collect()))
    }

    fn header(&self) -> Header<'_> {
        let attribute = self.attribute.is_none().then(|| ATTRIBUTE.named(self.attribute_column.as_deref()));
        let required = [USER.named(self.user_column.as_deref())].into_iter().chain(attribute).collect();
        Header::named_or_numbered(required, "--header").unless_given(&self.header)
    }

    fn columns(&self, table: &mut Table) -> Result<Columns<'_>> {
        let attributes = ATTRIBUTE.named(self.attribute_column.as_deref());
        let attribute = match &self.attribute {
            None => AttributeSource::Column(table.required(attributes, "attribute")?),
            Some(name) if table.candidates(attributes).is_empty() => AttributeSource::Given(name),
            Some(_) => {
                return Err(
                    table.fault("it has a column of attributes, so one for all rows would overrule it; leave that out")
                );
            }
        };
        Ok(Columns {
            user: table.required(USER.named(self.user_column.as_deref()), "user id")?,
            attribute,
            times: TimeColumn::of(table, RECEIVED_AT.named(self.time_column.as_deref()))?,
            reference: table.optional(REFERENCE.named(self.reference_column.as_deref()), "reference")?,
        })
    }

    fn read_rows(&self, mut table: Table) -> Result<Vec<Objection>> {
        let mut columns = self.columns(&mut table)?;
        let mut filters = Filters::on(&mut table, &self.only)?;
        note_unread_columns(&table, &columns);

        let mut objections = Vec::new();
        let has_rows = table.for_each_if_any(|row| {
            if objections.len() == Objection::MAX_PER_SOURCE {
                return Err(row.fault(format!("a source has at most {} objections", Objection::MAX_PER_SOURCE)));
            } else if !filters.pass(row) {
                row.remark("rows are left out by --only; such a row does not cancel another of the same user");
            } else if !row.cell(columns.user).is_empty() {
                objections.push(columns.objection_in(row)?);
            } else if self.skip_empty_ids {
                row.remark("rows have no id, and are skipped");
            } else {
                return Err(row.fault("the user id is empty; --skip-empty-ids skips such rows"));
            }
            Ok(())
        })?;
        if has_rows {
            filters.check_values()?;
        }
        Ok(objections)
    }
}

/// Such a column may say that a row is an opt-in, or when it was received.
fn note_unread_columns(table: &Table, columns: &Columns) {
    let names =
        table.unused().into_iter().map(|column| table.name(column)).filter(|name| !name.is_empty()).collect_vec();
    if !names.is_empty() {
        let listed = names.iter().map(|name| format!("`{name}`")).join(" or ");
        table.note(format!(
            "every row counts as an objection, whatever its {listed}; `--only COLUMN=VALUE` says which do"
        ));
    }
    if !names.is_empty() && columns.times.is_none() {
        table.note("no time of receipt is read, so the stored ones stay; --time-column names a column of them");
    }
}

impl Columns<'_> {
    /// An id such as `NULL` is taken for one: it is better to cover nobody than to pass someone over.
    fn objection_in(&mut self, row: &Row) -> Result<Objection> {
        let time = self.times.as_mut().filter(|times| times.is_in(row)).map(|times| times.read(row)).transpose()?;
        if time.is_some_and(|time| time < END_OF_1970) {
            return Err(row.fault("the time of receipt is in 1970 or before; if it is a spreadsheet's number for a day, save it as a date"));
        }
        let user = row.id(self.user)?;
        let objection = || {
            Result::<_>::Ok(Objection {
                user: user.usual.parse()?,
                written_as: user.written_otherwise().map(Into::into),
                attribute: match self.attribute {
                    AttributeSource::Column(column) => row.cell(column).parse()?,
                    AttributeSource::Given(name) => name.clone(),
                },
                receipt: Receipt::new(time, self.reference.and_then(|column| row.value(column)))?,
                line: Some(row.line),
            })
        };
        objection().map_err(|cause| row.fault(cause))
    }
}
