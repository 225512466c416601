use super::top_k::{AllItems, Scored, TopK};
use crate::dataset::{Histories, History, Holdout, ItemKey};
use crate::numeric::Matrix;

/// The item side of a recommender: all that measuring lists needs to know about a model.
pub trait Scorer: Sync {
    /// One row for each item key.
    fn item_vectors(&self) -> &Matrix;

    /// Pushes the known items into each vector's [`TopK`]. No score depends on the other vectors.
    fn search(&self, vectors: &[&[f32]], tops: &mut [TopK]);

    fn scores_of(&self, vector: &[f32], items: &[ItemKey]) -> Vec<f32>;

    /// For each row of `users` and the item at its position, the score's gradient with respect to the row.
    fn gradients(&self, users: &Matrix, items: &[ItemKey]) -> Matrix;

    /// The `k` best items that are not `seen`, for measurements: no item is hidden or filtered.
    fn top_k(&self, vector: &[f32], seen: &[ItemKey], k: usize) -> Vec<Scored> {
        let filter = AllItems(self.item_vectors().rows());
        let mut top = TopK::new(k, &filter).without(seen);
        self.search(&[vector], std::slice::from_mut(&mut top));
        top.finish()
    }
}

/// Makes a vector for a user who has none, from their history.
pub trait FoldIn: Sync {
    fn fold_in(&self, history: History) -> Option<Vec<f32>>;
}

/// What turns user vectors into lists, and lists into an accuracy.
#[derive(Clone, Copy)]
pub struct RankingContext<'a> {
    pub scorer: &'a dyn Scorer,
    pub histories: &'a Histories,
    pub holdout: &'a Holdout,
    pub fold_in: Option<&'a dyn FoldIn>,
}
