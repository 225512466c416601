//! A table that Spark or a warehouse wrote as a folder of files.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use recuse_core::error::{Error, Result};

use crate::compressed;

/// What Hive and Spark write in a folder's name for a missing value.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

pub struct PartFile {
    pub path: PathBuf,
    pub is_in_folder: bool,
    /// The columns that its folders stand for, such as `event=purchase`.
    pub partition: Vec<(String, String)>,
}

/// It may still be refused when it is read.
pub fn is_folder_of_parts(path: &Path) -> bool {
    let is_partition =
        |path: &Path| path.is_dir() && path.file_name().is_some_and(|name| name.as_encoded_bytes().contains(&b'='));
    path.read_dir().is_ok_and(|entries| {
        entries
            .flatten()
            .any(|entry| is_data_file(&entry.path()) || is_partition(&entry.path()) || entry.file_name() == ".hoodie")
    })
}

fn is_data_file(path: &Path) -> bool {
    let is_part = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"part-"));
    path.is_file() && (is_part || compressed::ending(path) == "parquet")
}

/// At least one, in the order of their names. A file is its own only part.
pub fn of(path: &Path) -> Result<Vec<PartFile>> {
    let whole = PartFile { path: path.into(), is_in_folder: false, partition: Vec::new() };
    if !path.is_dir() {
        return Ok(vec![whole]);
    }
    let parts = below(&whole).map_err(|cause| Error::file(path, cause))?;
    if parts.is_empty() {
        return Err(Error::file(path, "this folder has no Parquet files, and no files named part-*"));
    }
    Ok(parts)
}

fn below(folder: &PartFile) -> io::Result<Vec<PartFile>> {
    let entries: Vec<_> = std::fs::read_dir(&folder.path)?.try_collect()?;
    let mut parts = Vec::new();
    for entry in entries.into_iter().sorted_by_key(std::fs::DirEntry::file_name) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let mut part = PartFile { path: entry.path(), is_in_folder: true, partition: folder.partition.clone() };

        if let Some((_, kind)) = [("_delta_log", "Delta"), (".hoodie", "Hudi")].iter().find(|(log, _)| name == *log) {
            return Err(io::Error::other(format!(
                "it is a {kind} table, whose files also hold deleted rows; export its rows first"
            )));
        }
        if name.starts_with(['.', '_']) {
            continue;
        }
        if let Some((column, value)) = name.split_once('=').filter(|_| entry.file_type().is_ok_and(|of| of.is_dir())) {
            let value = percent_decode_str(value).decode_utf8_lossy().replace(NO_VALUE, "");
            part.partition.push((column.into(), value));
            parts.extend(below(&part)?);
        } else if is_data_file(&part.path) && part.path.metadata()?.len() > 0 {
            parts.push(part);
        } else if entry.file_type()?.is_dir() && part.path.read_dir()?.flatten().any(|file| is_data_file(&file.path()))
        {
            return Err(io::Error::other(format!(
                "its subfolder {name} has parts too, and is not named like `date=2024-01-31`"
            )));
        }
    }
    Ok(parts)
}
