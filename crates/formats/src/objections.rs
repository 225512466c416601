//! A table of `user_id, attribute[, received_at][, reference]`.

use std::path::Path;

use recuse_core::dataset::{Objection, Receipt};
use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;

use super::table::Table;
use super::{plain, timestamp};

/// For a file that was uploaded.
pub fn objections_in(bytes: &[u8]) -> Result<Vec<Objection>> {
    let fault = |cause| Error::file(&std::env::temp_dir(), cause);
    let file = tempfile::NamedTempFile::new().map_err(fault)?;
    std::fs::write(&file, bytes).map_err(fault)?;
    let found = read_objections(file.path(), &Progress::default());
    found.map_err(|error| Error { detail: error.detail.replace(&*file.path().to_string_lossy(), "the file"), ..error })
}

pub fn read_objections(path: &Path, progress: &Progress) -> Result<Vec<Objection>> {
    if path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0) {
        return Ok(Vec::new());
    }
    let table = Table::with_header(path, &[plain::USER, &["attribute"]], progress)?;
    let user = table.required(plain::USER)?;
    let attribute = table.required(&["attribute"])?;
    let received_at = table.column(&["received_at"]);
    let reference = table.column(&["reference"]);
    let mut objections = Vec::new();
    table.for_each_if_any(|row| {
        let time = received_at.map(|column| row.cell(column)).filter(|text| !text.is_empty());
        let unreadable = |text: &str| row.fault(format!("{text:.40?} is no time such as 2024-01-31T09:30:00Z"));
        let time = time.map(|text| timestamp::parse(text).ok_or_else(|| unreadable(text))).transpose()?;
        let objection = || {
            let receipt = Receipt::new(time, reference.map(|column| row.cell(column)))?;
            Result::<_>::Ok(Objection {
                user: row.cell(user).parse()?,
                attribute: row.cell(attribute).parse()?,
                receipt,
            })
        };
        objections.push(objection().map_err(|cause| row.fault(cause))?);
        Ok(())
    })?;
    Ok(objections)
}
