//! How a change to a recommender changed its lists.

use crate::dataset::ItemKey;

/// The share of `before` that is still in `after`.
pub fn overlap(before: &[ItemKey], after: &[ItemKey]) -> f64 {
    match before.len() {
        0 => 1.0,
        length => before.iter().filter(|item| after.contains(item)).count() as f64 / length as f64,
    }
}

/// How much more popular a group's lists are than its own histories, relative to the histories.
/// Each pair is one user's history and list.
pub fn popularity_lift<'a>(
    popularity: &[f32],
    users: impl Iterator<Item = (&'a [ItemKey], &'a [ItemKey])>,
) -> Option<f64> {
    let mean = |items: &[ItemKey]| {
        items.iter().map(|item| f64::from(popularity[item.row()])).sum::<f64>() / items.len() as f64
    };
    let (histories, lists) = users
        .filter(|(history, list)| !history.is_empty() && !list.is_empty())
        .fold((0.0, 0.0), |(histories, lists), (history, list)| (histories + mean(history), lists + mean(list)));
    (histories > 0.0).then(|| (lists - histories) / histories)
}
