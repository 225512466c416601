//! One row, and the ways to read its cells.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use csv::StringRecord;
use recuse_core::dataset::missing;
use recuse_core::error::{Error, Result};
use serde::de::IgnoredAny;

use super::column::is_unnamed_index;
use super::conventions::Conventions;
use super::records::{CellType, Sheet, fault_at};
use crate::cells::flags;
use crate::cells::ids::{self, Id};
use crate::cells::numbers::{self, Ambiguous, DecimalMark};
use crate::cells::properties::{Notation, Written};
use crate::timestamp;

pub struct Row<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) conventions: &'a Conventions,
    pub(super) remarks: &'a Remarks,
    pub(super) cells: &'a StringRecord,
    pub line: u64,
}

/// How often each remark was made about a table's cells.
#[derive(Default)]
pub struct Remarks(RefCell<BTreeMap<&'static str, usize>>);

impl Remarks {
    pub fn into_notes(self) -> impl Iterator<Item = String> {
        self.0.into_inner().into_iter().map(|(remark, count)| format!("{count} {remark}"))
    }
}

impl Row<'_> {
    pub fn path(&self) -> &Path {
        &self.sheet.path
    }

    pub fn fault(&self, cause: impl Display) -> Error {
        fault_at(self.path(), self.line, cause)
    }

    /// For the summary, where it follows the number of times that it was made.
    pub fn remark(&self, remark: &'static str) {
        *self.remarks.0.borrow_mut().entry(remark).or_default() += 1;
    }

    pub fn cell(&self, column: usize) -> &str {
        bare(&self.cells[column])
    }

    /// Whether it spells out that there is no value.
    pub fn is_na(&self, column: usize) -> bool {
        !self.conventions.keep_na && missing::is_na(self.cell(column))
    }

    /// Whether it stands for an id that is not known.
    pub fn lacks_id(&self, column: usize) -> bool {
        self.is_na(column) || (!self.conventions.keep_na && missing::is_placeholder_id(self.cell(column)))
    }

    /// `None` if it has no value.
    pub fn flag(&self, column: usize) -> Result<Option<bool>> {
        let unclear = |text| {
            self.fault(format!("in the column `{}`, {text:.40?} is neither true nor false", self.sheet.names[column]))
        };
        self.value(column).map(|text| flags::parse(text).ok_or_else(|| unclear(text))).transpose()
    }

    /// `None` if it is empty, or spells that out.
    pub fn value(&self, column: usize) -> Option<&str> {
        Some(self.cell(column)).filter(|text| !text.is_empty() && !self.is_na(column))
    }

    /// The same as the value of a property.
    pub fn written(&self, column: usize) -> Option<Written> {
        self.value(column).map(|text| Written { text: text.into(), form: self.sheet.records.form(column) })
    }

    pub fn id(&self, column: usize) -> Result<Id<'_>> {
        let text = self.cell(column);
        if text.starts_with(['[', '{'])
            && serde_json::from_str::<IgnoredAny>(text).is_ok()
            && self.sheet.delimiter.is_none()
        {
            let name = &self.sheet.names[column];
            return Err(
                self.fault(format!("the column `{name}` holds a list or an object, where each row needs one id"))
            );
        }
        let id = match self.sheet.types[column] {
            CellType::Uuid => Ok(Id::of_uuid(text)),
            CellType::Decimal => Ok(Id::of_decimal(text)),
            CellType::Float { exact_bits } => Id::of_float(text, exact_bits),
            CellType::Text | CellType::Unreadable => Id::of_text(text).inspect(|id| self.remark_on(id)),
        };
        id.map_err(|lost| self.fault(lost))
    }

    fn remark_on(&self, id: &Id) {
        if id.written_otherwise().is_some() {
            self.remark(match id.usual.parse::<i128>() {
                Ok(_) if !id.written.starts_with('\'') => {
                    "ids are written like 501.0 or 1e+05, and are read as whole numbers"
                }
                _ => "ids have a spreadsheet's mark for text or a decomposed accent, and are read in their usual form",
            });
        } else if ids::looks_formatted(&id.usual) {
            self.remark("ids are written like 1,501 or in quotation marks, and are taken as they are written");
        }
    }

    /// `None` if it is no number. The error quotes nothing, since the cell may be a label.
    pub fn number(&self, column: usize) -> Result<Option<f64>> {
        let Notation { decimal_mark, point_may_group, .. } = self.conventions.notation(self.sheet.delimiter);
        numbers::parse(self.cell(column), decimal_mark.filter(|_| self.sheet.delimiter.is_some()), point_may_group)
            .map_err(|Ambiguous| {
                self.fault(format!(
                    "in the column `{}`, a mark before three digits may be a decimal mark or may group thousands; \
                 say which with `--decimal-mark {}` or `--decimal-mark {}`",
                    self.sheet.names[column],
                    DecimalMark::Point,
                    DecimalMark::Comma
                ))
            })
    }

    pub fn has_time_format(&self) -> bool {
        self.conventions.time_format.is_some()
    }

    /// Microseconds since 1970.
    pub fn time_of(&self, text: &str) -> Result<i64> {
        if text.is_empty() || missing::is_na(text) {
            return Err(self.fault("the time is missing; fill it in, or read no times with `--time-column ''`"));
        }
        // A column of a time's own type is in ISO form, whatever the other tables are.
        let typed = || timestamp::parse(text).filter(|_| self.sheet.delimiter.is_none() && text.contains('-'));
        let from_float = || timestamp::parse(&Id::of_text(text).ok()?.usual);
        match &self.conventions.time_format {
            Some(format) => format
                .parse(text)
                .or_else(typed)
                .ok_or_else(|| self.fault(format!("the timestamp {text:.40?} does not have the form {format}"))),
            None => timestamp::parse(text).or_else(from_float).ok_or_else(|| {
                self.fault(format!(
                    "the timestamp {text:.40?} is neither a plain Unix time nor an ISO date such as \
                     2024-01-31T09:30:00Z; give its form, as in `--time-format '%d/%m/%Y %H:%M'`"
                ))
            }),
        }
    }

    /// The header again, as where files were joined, or the rule that some programs draw under it.
    pub(super) fn belongs_to_header(&self) -> bool {
        let names = &self.sheet.names;
        let repeats = |(cell, name): (&str, &String)| {
            let cell = bare(cell).trim_start_matches('\u{feff}').trim_matches('"');
            cell == name || (name.is_empty() && is_unnamed_index(cell))
        };
        // Names that are only the columns' places may well be a row too.
        let is_repeat =
            self.cells.iter().zip(names).all(repeats) && names.iter().any(|name| name.contains(char::is_alphabetic));
        is_repeat || self.cells.iter().map(bare).all(|cell| cell.len() > 1 && cell.bytes().all(|byte| byte == b'-'))
    }

    /// A word for a sum, and otherwise nothing but numbers.
    pub(super) fn looks_like_totals(&self) -> bool {
        const WORDS: [&str; 9] =
            ["gesamtergebnis", "total", "totals", "grand total", "sum", "summe", "gesamt", "ergebnis", "totale"];
        let is_word = |cell: &str| WORDS.iter().any(|word| cell.trim_end_matches(':').eq_ignore_ascii_case(word));
        let is_figure = |cell: &str| !cell.contains(|letter: char| letter.is_alphabetic() && !"eE".contains(letter));
        let cells = || self.cells.iter().map(bare);
        cells().any(is_word) && cells().filter(|cell| !is_figure(cell)).count() == 1
    }
}

/// Without surrounding spaces, the quotation marks that follow such a space, or the formula `="007"` that keeps a
/// spreadsheet from dropping zeros.
pub fn bare(cell: &str) -> &str {
    let text = cell.trim();
    let opening = if cell.starts_with(' ') && text.starts_with('"') { "\"" } else { "=\"" };
    let inner = text.strip_prefix(opening).and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(text)
}
