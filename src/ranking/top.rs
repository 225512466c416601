use crate::dataset::ItemKey;
use crate::erasure::Served;
use crate::models::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: ItemKey,
    pub score: f32,
}

/// The model's `k` best items that are not `seen`. Equal scores go to the lower `tie` value.
pub fn recommend<T: Ord>(
    model: &Model,
    user: &Served,
    seen: &[ItemKey],
    k: usize,
    tie: impl Fn(ItemKey) -> T,
) -> Vec<Scored> {
    top(&model.scores(user), &eligible(model.known_items().to_vec(), seen), k, tie)
}

/// The same for a list that is scored by each item's share of the users.
pub fn most_popular<T: Ord>(popularity: &[f32], seen: &[ItemKey], k: usize, tie: impl Fn(ItemKey) -> T) -> Vec<Scored> {
    top(popularity, &eligible(popularity.iter().map(|&share| share > 0.0).collect(), seen), k, tie)
}

fn eligible(mut known: Vec<bool>, seen: &[ItemKey]) -> Vec<bool> {
    // A history may hold items that are newer than the model.
    for item in seen {
        if let Some(flag) = known.get_mut(item.row()) {
            *flag = false;
        }
    }
    known
}

fn top<T: Ord>(scores: &[f32], eligible: &[bool], k: usize, tie: impl Fn(ItemKey) -> T) -> Vec<Scored> {
    let mut best: Vec<Scored> = Vec::with_capacity(k.min(scores.len()) + 1);
    let mut bar = f32::MIN;
    for (row, &score) in scores.iter().enumerate() {
        if score >= bar && eligible[row] {
            let item = ItemKey::at(row);
            let place =
                best.partition_point(|one| one.score > score || (one.score == score && tie(one.item) < tie(item)));
            best.insert(place, Scored { item, score });
            best.truncate(k);
            if let Some(last) = best.last().filter(|_| best.len() == k) {
                bar = last.score;
            }
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;
    use crate::numeric::Draws;

    #[test]
    fn the_top_is_the_start_of_the_full_order() {
        let mut draws = Draws::new(0);
        for _ in 0..300 {
            let scores: Vec<f32> = (0..draws.below(40)).map(|_| draws.below(7) as f32 - 3.0).collect();
            let eligible: Vec<bool> = scores.iter().map(|_| draws.below(4) > 0).collect();
            let k = 1 + draws.below(45);
            let mut expected: Vec<usize> = (0..scores.len()).filter(|&row| eligible[row]).collect();
            expected.sort_by_key(|&row| Reverse((scores[row] as i32, row)));
            expected.truncate(k);
            let found: Vec<usize> = top(&scores, &eligible, k, Reverse).iter().map(|one| one.item.row()).collect();
            assert_eq!(found, expected);
        }
    }
}
