//! Matches a file's ids with ours.

use std::collections::{HashMap, HashSet};

use recuse_core::dataset::{Histories, ItemKey, UserDigest, UserId, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Matrix;
use recuse_formats::Vectors;
use serde::Serialize;

/// How many unmatched ids a message shows.
const EXAMPLES: usize = 5;

#[derive(Serialize)]
pub struct Match {
    pub matched: usize,
    /// Ids in the file that the database lacks, or that were deleted. Their vectors are left out.
    pub unmatched: usize,
    /// The first few unmatched ids, never a deleted one.
    pub unmatched_examples: Vec<String>,
    /// Ids with interactions that the file lacks.
    pub missing: usize,
}

/// The known user ids or item ids, against which a file's ids are matched.
pub struct KnownIds {
    what: &'static str,
    rows: HashMap<String, usize>,
    /// For each row, whether it has any interaction.
    pub used: Vec<bool>,
    deleted: HashSet<UserDigest>,
}

/// A file's vectors, by key.
pub struct Arranged {
    pub matrix: Matrix,
    /// For each key, whether the file has a vector for it.
    pub given: Vec<bool>,
    pub ids: Match,
}

impl KnownIds {
    pub fn users<'a>(
        keys: impl IntoIterator<Item = (&'a str, UserKey)>,
        histories: &Histories,
        deleted: HashSet<UserDigest>,
    ) -> Self {
        let used: Vec<bool> = histories.iter().map(|(_, items)| !items.is_empty()).collect();
        Self { what: "user", rows: keys.into_iter().map(|(id, key)| (id.into(), key.row())).collect(), used, deleted }
    }

    pub fn items<'a>(keys: impl IntoIterator<Item = (&'a str, ItemKey)>, histories: &Histories) -> Self {
        let used: Vec<bool> = histories.item_counts().into_iter().map(|count| count > 0).collect();
        let rows = keys.into_iter().map(|(id, key)| (id.into(), key.row())).collect();
        Self { what: "item", rows, used, deleted: HashSet::new() }
    }

    /// The row of `id`, or `None` if it is unknown or was deleted.
    pub fn row(&self, id: &str) -> Option<usize> {
        self.rows.get(id).copied().filter(|_| !self.is_deleted(id))
    }

    fn is_deleted(&self, id: &str) -> bool {
        !self.deleted.is_empty() && id.parse().is_ok_and(|id: UserId| self.deleted.contains(&id.digest()))
    }

    pub fn arrange(&self, vectors: &Vectors) -> Result<Arranged> {
        let mut matrix = Matrix::zeros(self.used.len(), vectors.matrix.dim());
        let mut given = vec![false; self.used.len()];
        let mut strangers = Vec::new();
        for (id, vector) in vectors.ids.usual.iter().zip(vectors.matrix.iter()) {
            if let Some(row) = self.row(id) {
                matrix.row_mut(row).copy_from_slice(vector);
                given[row] = true;
            } else if !self.is_deleted(id) {
                strangers.push(id);
            }
        }

        let matched = given.iter().filter(|&&given| given).count();
        let used = self.used.iter().filter(|&&used| used).count();
        let missing = self.used.iter().zip(&given).filter(|&(&used, &given)| used && !given).count();
        let unmatched_examples: Vec<String> = strangers.iter().take(EXAMPLES).map(|&id| id.clone()).collect();
        if matched == 0 || 2 * missing > used {
            return Err(Code::InvalidFile.because(format!(
                "only {} of the {used} {what}s with interactions have a vector, and half must. Unknown ids among the \
                 vectors: {unmatched_examples:?}. Ids must be spelt exactly as in the interactions",
                used - missing,
                what = self.what,
            )));
        }
        let ids = Match { matched, unmatched: vectors.matrix.rows() - matched, unmatched_examples, missing };
        Ok(Arranged { matrix, given, ids })
    }
}
