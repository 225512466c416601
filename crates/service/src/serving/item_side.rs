//! The active model's items, and those that came after it. They score nothing but a [`Served`].

use recuse_core::dataset::ItemKey;
use recuse_core::numeric::dot;
use recuse_core::ranking::{Scorer, TopK};
use recuse_models::{ItemIndex, ScoreFunction};

use super::new_index::NewIndex;
use super::served::Served;

#[derive(Clone, Copy)]
pub struct ItemSide<'a> {
    trained: &'a ItemIndex,
    /// The items added after training. Overrides `trained` where both have an item.
    new: &'a NewIndex,
}

impl<'a> ItemSide<'a> {
    pub(super) fn new(trained: &'a ItemIndex, new: &'a NewIndex) -> Self {
        Self { trained, new }
    }

    pub(super) fn search(self, users: &[Served], tops: &mut [TopK]) {
        let vectors: Vec<&[f32]> = users.iter().map(Served::vector).collect();
        self.new.search_with(self.trained, &vectors, tops);
    }

    /// Pushes the items among the first `count`, other than `item`, by the cosine of their vectors with `own`.
    pub(super) fn similar(self, item: ItemKey, own: &[f32], count: usize, top: &mut TopK) {
        let length = dot(own, own).sqrt();
        for other in (0..count).map(ItemKey::at).filter(|&other| other != item) {
            if let Some(vector) = self.vector(other) {
                top.push(other, dot(own, vector) / length / dot(vector, vector).sqrt());
            }
        }
    }

    /// The index that has the item, and its key there.
    fn find(self, item: ItemKey) -> Option<(&'a ItemIndex, ItemKey)> {
        self.new.find(item).or_else(|| self.trained.knows(item).then_some((self.trained, item)))
    }

    /// The item's vector, or `None` if the model cannot list it.
    pub fn vector(self, item: ItemKey) -> Option<&'a [f32]> {
        self.find(item).map(|(index, key)| index.item_vectors().row(key.row()))
    }

    pub fn bias(self, item: ItemKey) -> f32 {
        self.find(item).map_or(0.0, |(index, key)| index.bias(key))
    }

    pub fn dim(self) -> usize {
        self.trained.item_vectors().dim()
    }

    pub fn score_function(self) -> &'a ScoreFunction {
        self.trained.score_function()
    }

    pub fn cost_ns(self) -> usize {
        self.trained.cost_ns().saturating_add(self.new.cost_ns())
    }
}
