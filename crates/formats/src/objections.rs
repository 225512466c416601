//! A table of `user_id, attribute[, received_at][, reference]`.

use std::path::Path;

use recuse_core::dataset::{Objection, Receipt};
use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;

use crate::table::TimeColumn;
use crate::table::{Column, Conventions, Header, Opener};

const USER: Column = Column::called(&["user_id", "user"]);
const ATTRIBUTE: Column = Column::called(&["attribute"]);
const RECEIVED_AT: Column = Column::called(&["received_at"]);
const REFERENCE: Column = Column::called(&["reference"]);

/// For a file that was uploaded. Also returns what there is to tell about it.
pub fn objections_in(bytes: &[u8]) -> Result<(Vec<Objection>, Vec<String>)> {
    let fault = |cause| Error::file(&std::env::temp_dir(), cause);
    let file = tempfile::NamedTempFile::new().map_err(fault)?;
    std::fs::write(&file, bytes).map_err(fault)?;

    let conventions = Conventions::default();
    let progress = Progress::default();
    let opener = Opener::new(&conventions, &progress);
    let renamed = |text: &String| text.replace(&*file.path().to_string_lossy(), "the file");
    let found =
        read_objections(file.path(), &opener).map_err(|error| Error { detail: renamed(&error.detail), ..error })?;
    Ok((found, opener.into_notes().iter().map(renamed).collect()))
}

/// An id such as `NULL` is taken for one: it is better to cover nobody than to pass someone over.
pub fn read_objections(path: &Path, opener: &Opener) -> Result<Vec<Objection>> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
        return Ok(Vec::new());
    }
    opener.unzipped(path, |path| read(path, opener))
}

fn read(path: &Path, opener: &Opener) -> Result<Vec<Objection>> {
    let mut table = opener.open(path, Header::with(&[USER, ATTRIBUTE]))?;
    let user = table.required(USER, "user id")?;
    let attribute = table.required(ATTRIBUTE, "attribute")?;
    let mut times = TimeColumn::of(&mut table, RECEIVED_AT)?;
    let reference = table.optional(REFERENCE, "reference")?;

    let mut objections = Vec::new();
    table.for_each_if_any(|row| {
        if objections.len() == Objection::MAX_PER_SOURCE {
            return Err(row.fault(format!("a source has at most {} objections", Objection::MAX_PER_SOURCE)));
        }
        let time = times.as_mut().filter(|times| times.is_in(row)).map(|times| times.read(row)).transpose()?;
        let user = row.id(user)?;
        let objection = || {
            Result::<_>::Ok(Objection {
                user: user.usual.parse()?,
                written_as: user.written_otherwise().map(Into::into),
                attribute: row.cell(attribute).parse()?,
                receipt: Receipt::new(time, reference.and_then(|column| row.value(column)))?,
            })
        };
        objections.push(objection().map_err(|cause| row.fault(cause))?);
        Ok(())
    })?;
    Ok(objections)
}
