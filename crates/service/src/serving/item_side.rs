//! The active model's items, and those that came after it. They score nothing but a [`Served`].

use recuse_core::dataset::ItemKey;
use recuse_core::numeric::dot;
use recuse_core::ranking::{Scorer, TopK};
use recuse_models::{ItemIndex, Model, ScoreFunction, Support};

use super::blends::PersonalBlend;
use super::new_items::NewItems;
use super::served::Served;

#[derive(Clone, Copy)]
pub struct ItemSide<'a> {
    model: &'a Model,
    /// The items added after training. Overrides the model's where both have an item.
    new: &'a NewItems,
}

impl<'a> ItemSide<'a> {
    pub(super) fn new(model: &'a Model, new: &'a NewItems) -> Self {
        Self { model, new }
    }

    /// By the model's scores, or by a blend of those with the trend.
    pub(super) fn search(self, users: &[Served], blend: Option<&PersonalBlend>, tops: &mut [TopK]) {
        let vectors: Vec<&[f32]> = users.iter().map(Served::vector).collect();
        match blend {
            Some(blend) => blend.search(self.model, &self.new.index, &vectors, tops),
            None => self.new.index.search_with(
                tops,
                |tops| self.model.items.search(&vectors, tops),
                |items, keys, tops| items.search_as(&vectors, tops, |row| keys[row.row()]),
            ),
        }
    }

    /// Pushes the items among the first `count`, other than `item`, by the cosine of their vectors with `own`, times
    /// the trust in their vectors.
    pub(super) fn similar(self, item: ItemKey, own: &[f32], count: usize, top: &mut TopK) {
        let length = dot(own, own).sqrt();
        for other in (0..count).map(ItemKey::at).filter(|&other| other != item) {
            if let Some(vector) = self.vector(other) {
                top.push(other, self.trust(other) * (dot(own, vector) / length / dot(vector, vector).sqrt()));
            }
        }
    }

    fn trust(self, item: ItemKey) -> f32 {
        match &self.model.support {
            Some(_) if self.new.rests_on_content_alone(item) => Support::LEAST_TRUST,
            Some(support) if self.new.index.find(item).is_none() => support.trust(item),
            _ => 1.0,
        }
    }

    /// The index that has the item, and its key there.
    fn find(self, item: ItemKey) -> Option<(&'a ItemIndex, ItemKey)> {
        self.new.index.find(item).or_else(|| self.model.items.knows(item).then_some((&*self.model.items, item)))
    }

    /// The item's vector, or `None` if the model cannot list it.
    pub fn vector(self, item: ItemKey) -> Option<&'a [f32]> {
        self.find(item).map(|(index, key)| index.item_vectors().row(key.row()))
    }

    pub fn bias(self, item: ItemKey) -> f32 {
        self.find(item).map_or(0.0, |(index, key)| index.bias(key))
    }

    pub fn dim(self) -> usize {
        self.model.items.item_vectors().dim()
    }

    pub fn score_function(self) -> &'a ScoreFunction {
        self.model.items.score_function()
    }

    pub fn cost_ns(self) -> usize {
        self.model.items.cost_ns().saturating_add(self.new.index.cost_ns())
    }
}
