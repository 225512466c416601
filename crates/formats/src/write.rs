//! Writing files so that an interruption leaves the old one or the new one, never a part.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use recuse_core::error::{Error, Result};
use tempfile::NamedTempFile;

fn stage(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    Ok(file)
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = stage(path, bytes).and_then(|file| Ok(file.persist(path)?));
    written.map(drop).map_err(|cause| Error::file(path, cause))
}

/// Replaces no file until all are written, and then replaces them in order.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let staged =
        files.iter().map(|(path, bytes)| Ok((stage(path, bytes).map_err(|cause| Error::file(path, cause))?, path)));
    let staged: Vec<_> = staged.collect::<Result<_>>()?;
    staged
        .into_iter()
        .try_for_each(|(file, path)| file.persist(path).map(drop).map_err(|cause| Error::file(path, cause)))
}
