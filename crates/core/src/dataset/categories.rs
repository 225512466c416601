//! Categories, which may be paths such as `Clothing > Hats`.

use itertools::Itertools;

use crate::text::composed;

/// A category in the form in which it is compared: `Clothing > Hats` is `clothing>hats`.
pub fn category_key(category: &str) -> String {
    composed(category).split('>').map(str::trim).join(">").to_lowercase()
}

/// The levels of a category's path. Each parent is a copy of the path's start, so its cost grows with their number.
pub const MAX_CATEGORY_DEPTH: usize = 16;

/// The keys of these categories and of their parents, each once. A stored path that is too deep has only its first parents.
pub fn category_keys(categories: &[String]) -> Vec<String> {
    let with_parents = |key: String| {
        let parents = key.match_indices('>').take(MAX_CATEGORY_DEPTH).map(|(end, _)| key[..end].to_owned());
        parents.chain([key.clone()]).collect_vec()
    };
    categories.iter().map(|category| category_key(category)).flat_map(with_parents).sorted_unstable().dedup().collect()
}
