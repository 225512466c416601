//! Files that are packed with gzip, bzip2 or zip.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;

/// Any file may unpack to this much. Tables shrink far less than `MAX_RATIO` times.
const ALWAYS_ALLOWED: u64 = 256 << 20;
const MAX_RATIO: u64 = 200;

/// How many more bytes may come out of a packed file.
pub struct UnpackBudget(u64);

impl UnpackBudget {
    pub fn for_compressed(bytes: u64) -> Self {
        Self(bytes.saturating_mul(MAX_RATIO).max(ALWAYS_ALLOWED))
    }

    pub fn spend(&mut self, bytes: u64) -> io::Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            io::Error::other(format!(
                "it unpacks to over {} MiB and over {MAX_RATIO} times its size; if that is right, unpack it first",
                ALWAYS_ALLOWED >> 20
            ))
        })?;
        Ok(())
    }
}

struct Limited<R>(R, UnpackBudget);

impl<R: Read> Read for Limited<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.spend(count as u64).map(|()| count)
    }
}

/// The last ending of the file's name, in lower case.
pub fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn is_compressed(path: &Path) -> bool {
    ["gz", "bz2"].contains(&ending(path).as_str())
}

/// The path of a data set's file, which may be packed. If it is missing, the plain one, for the error.
pub fn find(folder: &Path, name: &str) -> PathBuf {
    let mut forms = ["", ".gz", ".bz2"].into_iter().map(|ending| folder.join(format!("{name}{ending}")));
    forms.find(|path| path.exists()).unwrap_or_else(|| folder.join(name))
}

/// The file's bytes, unpacked if its name ends in `.gz` or `.bz2`.
pub fn open(path: &Path, progress: &Progress) -> Result<Box<dyn Read>> {
    let file = File::open(path).map_err(|cause| Error::file(path, cause))?;
    let length = file.metadata().map_err(|cause| Error::file(path, cause))?.len();
    let title = format!("reading {}", path.file_name().unwrap_or_default().display());
    let file = progress.bar(title, length as usize).wrap_read(file);
    let budget = UnpackBudget::for_compressed(length);
    Ok(match ending(path).as_str() {
        "gz" => Box::new(Limited(flate2::read::MultiGzDecoder::new(file), budget)),
        "bz2" => Box::new(Limited(bzip2::read::MultiBzDecoder::new(file), budget)),
        _ => Box::new(file),
    })
}

pub fn read_all(path: &Path, progress: &Progress) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path, progress)?.read_to_end(&mut bytes).map_err(|cause| Error::file(path, cause))?;
    Ok(bytes)
}

/// Hands `visit` the name and content of each file in a zip archive, except a file manager's hidden ones.
pub fn each_in_zip(path: &Path, mut visit: impl FnMut(&Path, &mut dyn Read) -> io::Result<()>) -> Result<()> {
    let mut visit_all = || {
        let file = File::open(path)?;
        let mut budget = UnpackBudget::for_compressed(file.metadata()?.len());
        let mut archive = zip::ZipArchive::new(file)?;
        for place in 0..archive.len() {
            let entry = archive.by_index(place)?;
            let shown = |name: &PathBuf| {
                !name
                    .iter()
                    .any(|part| part == "__MACOSX" || part.as_encoded_bytes().starts_with(b"._") || part == ".DS_Store")
            };
            if let Some(name) = entry.enclosed_name().filter(|name| entry.is_file() && shown(name)) {
                // The declared size gives a quick refusal. More than that is never read, and fails the checksum.
                let size = entry.size();
                budget.spend(size)?;
                visit(&name, &mut Limited(entry, UnpackBudget(size)))?;
            }
        }
        io::Result::Ok(())
    };
    visit_all().map_err(|cause| Error::file(path, cause))
}

/// Calls `read` with `path`, or if that is a zip archive, with the one file or the folder in it.
pub fn unzipped<T>(path: &Path, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    if ending(path) != "zip" {
        return read(path);
    }
    let scratch = tempfile::tempdir().map_err(|cause| Error::file(path, cause))?;
    let mut names = Vec::new();
    each_in_zip(path, |name, content| {
        let target = scratch.path().join(name);
        std::fs::create_dir_all(target.parent().unwrap_or(scratch.path()))?;
        io::copy(content, &mut File::create(&target)?)?;
        names.push(target);
        Ok(())
    })?;
    let first = names.first().ok_or_else(|| Error::file(path, "the archive is empty"))?;
    let root = first.ancestors().find(|root| names.iter().all(|name| name.starts_with(root))).unwrap_or(scratch.path());
    let from = scratch.path().to_string_lossy();
    let to = path.to_string_lossy();
    read(root).map_err(|error| Error { detail: error.detail.replace(&*from, &to), ..error })
}
