//! Amazon's "ratings only" files (McAuley et al.), which have no header. The 2014 edition starts a
//! row with the reviewer, and the 2018 edition with the product.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::UTF_8;
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::compressed;
use crate::table::{Opener, Table};

fn is_code(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

fn is_reviewer(text: &str) -> bool {
    is_code(text) && text.starts_with('A') && text.len() >= 9
}

/// An ASIN, or a book's ISBN. Neither starts with an A.
fn is_product(text: &str) -> bool {
    is_code(text) && !text.starts_with('A') && text.len() == 10
}

/// The file as a table, if its first row is one of either edition.
pub fn open<'a>(path: &Path, opener: &'a Opener) -> Result<Option<Table<'a>>> {
    // A pipe can be read only once.
    if !path.is_file() {
        return Ok(None);
    }
    let first = BufReader::new(compressed::open(path, &Progress::default())?.take(200)).lines().next();
    let first = first.and_then(Result::ok).unwrap_or_default();
    let ids = match first.trim_start_matches('\u{feff}').split(',').collect::<Vec<_>>()[..] {
        [user, item, _, _] if is_reviewer(user) && is_product(item) => ["user_id", "item_id"],
        [item, user, _, _] if is_reviewer(user) && is_product(item) => ["item_id", "user_id"],
        _ => return Ok(None),
    };
    opener.open_fixed(path, ",", &[ids, ["rating", "timestamp"]].concat(), UTF_8).map(Some)
}
