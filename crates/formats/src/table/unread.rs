//! Names the kinds of file that people bring and that are not read.

use std::path::Path;

use crate::compressed;

const SAVE_AGAIN: &str = "save the table as CSV, Parquet or JSON Lines";
const UNPACK: &str = "unpack it first";

/// What it is, how its content starts, the endings of its name, and what helps.
const FORMS: [(&str, &[u8], &[&str], &str); 15] = [
    ("a workbook", b"\xd0\xcf\x11\xe0", &["xlsx", "xlsm", "xlsb", "xls", "ods", "numbers"], SAVE_AGAIN),
    ("a pickle", b"\x80\x04\x95", &["pkl", "pickle", "joblib", "pt", "pth", "ckpt"], SAVE_AGAIN),
    ("an Arrow or Feather file", b"ARROW1\0", &["arrow", "feather"], SAVE_AGAIN),
    ("an Avro file", b"Obj\x01", &["avro"], SAVE_AGAIN),
    ("an ORC file", b"ORC\0", &["orc"], SAVE_AGAIN),
    ("an HDF5 file", b"\x89HDF", &["h5", "hdf5"], SAVE_AGAIN),
    ("a database", b"SQLite format 3", &["sqlite", "duckdb"], SAVE_AGAIN),
    ("an XML file", b"<?xml", &["xml"], SAVE_AGAIN),
    ("a NumPy array", b"\x93NUMPY", &["npy", "npz"], SAVE_AGAIN),
    ("a Zstandard file", b"\x28\xb5\x2f\xfd", &["zst"], UNPACK),
    ("an xz file", b"\xfd7zXZ", &["xz"], UNPACK),
    ("a 7z or RAR archive", b"7z\xbc\xaf", &["7z", "rar"], UNPACK),
    ("a zip archive or a workbook under another name", b"PK\x03\x04", &[], UNPACK),
    ("a gzip file whose name does not end in .gz", b"\x1f\x8b", &[], UNPACK),
    ("one JSON array", b"[{\"", &[], "save it as JSON Lines, with one object on each line"),
];

/// Where a tar archive says that it is one.
const TAR_MARK: std::ops::Range<usize> = 257..263;

pub fn form(path: &Path, start: &[u8]) -> Option<String> {
    let ending = compressed::ending(path);
    let unspaced: Vec<u8> = start.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(3).collect();
    let is_tar = start.get(TAR_MARK).is_some_and(|mark| mark == b"ustar\0" || mark == b"ustar ");
    let by_name = FORMS.iter().find(|(_, _, endings, _)| endings.contains(&ending.as_str()));
    let by_content = || FORMS.iter().find(|(_, mark, ..)| start.starts_with(mark) || unspaced == *mark);
    let found = by_name.or_else(by_content).map(|&(what, _, _, advice)| (what, advice));
    let (what, advice) = found.or(is_tar.then_some(("a tar archive", UNPACK)))?;
    Some(format!("it is {what}, which is not read as a table; {advice}"))
}
