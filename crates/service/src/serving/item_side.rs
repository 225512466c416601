//! The active model's items, and those that came after it. They score nothing but a [`Served`].

use std::iter::zip;
use std::sync::OnceLock;

use itertools::Itertools;
use recuse_core::dataset::ItemKey;
use recuse_core::index::ExactIndex;
use recuse_core::numeric::{Matrix, dot, is_nonzero};
use recuse_core::ranking::{Scored, Scorer, TopK};
use recuse_models::{ItemIndex, Model, ScoreFunction, Support};

use super::blends::PersonalBlend;
use super::new_items::NewItems;
use super::served::Served;
use super::served_model::ServedModel;

#[derive(Clone, Copy)]
pub struct ItemSide<'a> {
    model: &'a Model,
    /// The items added after training. Overrides the model's where both have an item.
    new: &'a NewItems,
    likeness: &'a OnceLock<ExactIndex>,
}

impl<'a> ItemSide<'a> {
    pub(super) fn new(served: &'a ServedModel) -> Self {
        Self { model: &served.model, new: &served.new_items, likeness: &served.likeness }
    }

    /// By the model's scores, or by a blend of those with the trend.
    pub(super) fn search(self, users: &[&Served], blend: Option<&PersonalBlend>, tops: &mut [TopK]) {
        let vectors: Vec<&[f32]> = users.iter().map(|user| user.vector()).collect();
        match blend {
            Some(blend) => blend.search(self.model, &self.new.index, &vectors, tops),
            None => self.new.index.search_with(
                tops,
                |tops| self.model.items.search(&vectors, tops),
                |items, keys, tops| items.search_as(&vectors, tops, |row| keys[row.row()]),
            ),
        }
    }

    /// Fills `top` by each item's cosine with `own`, times the trust in its vector.
    pub(super) fn similar(self, own: &[f32], mut top: TopK) -> Vec<Scored> {
        if !is_nonzero(own) {
            return Vec::new();
        }
        let length = dot(own, own).sqrt();
        let likeness =
            |item, vector: &[f32]| self.trust(item) * (dot(own, vector) / length / dot(vector, vector).sqrt());
        let direction = own.iter().map(|value| value / length).collect_vec();
        let search_trained = |tops: &mut [TopK]| {
            let exact = |_, item: ItemKey| likeness(item, self.model.items.item_vectors().row(item.row()));
            let index = self.likeness.get_or_init(|| self.index_directions());
            index.search([(&direction[..], 0.0)].into_iter(), None, tops, |row| row, exact);
        };
        let search_new = |items: &ItemIndex, keys: &[ItemKey], tops: &mut [TopK]| {
            zip(keys, items.item_vectors().iter())
                .for_each(|(&item, vector)| tops[0].push(item, likeness(item, vector)));
        };
        self.new.index.search_with(std::slice::from_mut(&mut top), search_trained, search_new);
        top.finish()
    }

    /// Of the trained vectors, each with the trust in it as its length.
    fn index_directions(self) -> ExactIndex {
        let vectors = self.model.items.item_vectors();
        let direction = |(row, vector): (usize, &[f32])| {
            let trust = self.model.support.as_ref().map_or(1.0, |support| support.trust(ItemKey::at(row)));
            let factor = trust / dot(vector, vector).sqrt();
            vector.iter().map(|value| if factor.is_finite() { value * factor } else { 0.0 }).collect_vec()
        };
        let directions = Matrix::from_rows(vectors.dim(), vectors.iter().enumerate().map(direction));
        ExactIndex::new(&directions, None, &directions.iter().map(is_nonzero).collect_vec())
    }

    pub(super) fn has_likeness_index(self) -> bool {
        self.likeness.get().is_some()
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
