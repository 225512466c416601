//! A vector for an item that nobody has had yet, from its categories and properties.
//!
//! It is a ridge regression from those to the vector and the bias, fitted on the items that the model knows, and
//! then drawn towards the mean item as far as [crowding](super::crowding) calls for.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use recuse_compute::{MatrixExt, ridge};
use recuse_core::dataset::{Histories, ItemKey, Properties, VectorSource, category_keys};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Weights, add_scaled};
use recuse_core::ranking::Scorer;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::crowding::fair_factor;
use super::item_index::ItemIndex;

/// The most popular items are the examples.
const MAX_EXAMPLES: usize = 50_000;
/// The commonest features are kept.
const MAX_FEATURES: usize = 1024;
const MIN_EXAMPLES_PER_FEATURE: usize = 2;
/// A number counts by which fifth of the examples it lies in.
const BINS: usize = 5;
/// A feature is believed by half once it has about this many examples.
const PENALTY: f64 = 3.0;
/// So many of the catalogue are placed, to see how often such items would be listed.
const TRIED_ITEMS: usize = 2000;

#[derive(Clone, Copy)]
pub struct ItemContent<'a> {
    pub categories: &'a [String],
    pub properties: &'a Properties,
}

impl ItemContent<'_> {
    fn is_empty(self) -> bool {
        self.categories.is_empty() && self.properties.is_empty()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Features {
    /// For each property that is a number.
    edges: BTreeMap<String, Vec<f64>>,
    /// Each feature's row of the effects, from 1.
    rows: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    features: Features,
    /// A vector and then a bias: for an item without any feature, and then what each feature adds.
    effects: Matrix,
}

impl Features {
    fn of(examples: &[ItemContent]) -> Self {
        let numbers = examples.iter().flat_map(|item| item.properties.iter());
        let numbers = numbers.filter_map(|(name, value)| Some((name.as_str(), value.as_number()?))).into_group_map();
        let edges = numbers.into_iter().map(|(name, mut values)| {
            values.sort_unstable_by(f64::total_cmp);
            (name.to_owned(), (1..BINS).map(|bin| values[bin * values.len() / BINS]).dedup().collect())
        });
        let unnumbered = Self { edges: edges.collect(), rows: BTreeMap::new() };

        let counts: HashMap<String, usize> = examples.iter().flat_map(|&item| unnumbered.names(item)).counts();
        let common = counts.into_iter().filter(|&(_, count)| count >= MIN_EXAMPLES_PER_FEATURE);
        let commonest =
            common.k_smallest_by(MAX_FEATURES, |left, right| right.1.cmp(&left.1).then(left.0.cmp(&right.0)));
        Self { rows: commonest.map(|(name, _)| name).zip(1..).collect(), ..unnumbered }
    }

    fn names(&self, item: ItemContent) -> Vec<String> {
        let categories = category_keys(item.categories).into_iter().map(|key| format!("={key}"));
        let properties = item.properties.iter().flat_map(|(name, value)| {
            let name = name.as_str();
            match self.edges.get(name).zip(value.as_number()) {
                Some((edges, number)) => vec![format!("{name}<{}", edges.partition_point(|&edge| edge < number))],
                None => value.texts().iter().unique().map(|text| format!("{name}={text}")).collect(),
            }
        });
        categories.chain(properties).collect()
    }

    fn rows_of(&self, item: ItemContent) -> Vec<usize> {
        [0].into_iter().chain(self.names(item).iter().filter_map(|name| self.rows.get(name).copied())).collect()
    }
}

impl Placement {
    /// `catalogue` and `counts`, each item's users, are by item key. `None` if the model knows no item.
    pub fn fit(
        items: &ItemIndex,
        catalogue: &[ItemContent],
        counts: &[u32],
        users: &dyn VectorSource,
        histories: &Histories,
    ) -> Result<Option<Self>> {
        let Some(mut placement) = Self::regress(items, catalogue, counts) else { return Ok(None) };
        let sample = catalogue.iter().step_by(catalogue.len().div_ceil(TRIED_ITEMS));
        let (vectors, biases): (Vec<_>, Vec<_>) = sample.filter_map(|&item| placement.place(item)).unzip();
        if !vectors.is_empty() {
            let placed = items.with_items(Matrix::from_rows(vectors[0].len(), &vectors), biases)?;
            placement.shrink(fair_factor(items, &placed, users, histories), items.mean_item());
        }
        Ok(Some(placement))
    }

    /// Scales every placed item's distance from the `mean` vector and bias.
    fn shrink(&mut self, factor: f32, (mean, mean_bias): &(Vec<f32>, f32)) {
        for row in 0..self.effects.rows() {
            self.effects.row_mut(row).iter_mut().for_each(|value| *value *= factor);
        }
        add_scaled(self.effects.row_mut(0), 1.0 - factor, &[&mean[..], &[*mean_bias]].concat());
    }

    fn regress(items: &ItemIndex, catalogue: &[ItemContent], counts: &[u32]) -> Option<Self> {
        let known = (0..catalogue.len().min(counts.len())).filter(|&row| items.knows(ItemKey::at(row)));
        let rows = known.k_largest_by_key(MAX_EXAMPLES, |&row| (counts[row], row)).collect_vec();
        let features = Features::of(&rows.iter().map(|&row| catalogue[row]).collect_vec());

        // The more users an item has, the better its vector is known.
        let weight_of = |row: usize| (counts[row] as f32 + 1.0).sqrt();
        let mean_weight =
            rows.iter().map(|&row| weight_of(row)).reduce(|sum, weight| sum + weight)? / rows.len() as f32;
        let size = features.rows.len() + 1;
        // In `f32`, the rounding of so many sums can leave it with a negative eigenvalue.
        let mut gram = vec![0.0; size * size];
        let mut targets = Matrix::zeros(size, items.item_vectors().dim() + 1);
        for row in rows {
            let weight = weight_of(row) / mean_weight;
            let target = [items.item_vectors().row(row), &[items.bias(ItemKey::at(row))]].concat();
            let present = features.rows_of(catalogue[row]);
            for &feature in &present {
                present.iter().for_each(|&other| gram[feature * size + other] += f64::from(weight));
                add_scaled(targets.row_mut(feature), weight, &target);
            }
        }
        // The features of one property add up to the intercept. Without a penalty that grows with the examples, the
        // rounding of `targets` would decide their effects.
        let penalty = PENALTY + gram[0] * 1e-4;
        let targets = targets.tensor().to_kind(Kind::Double);
        let gram = Tensor::from_slice(&gram).view([size as i64; 2]).to_device(targets.device());
        Some(Self { features, effects: Matrix::from_tensor(&ridge(&gram, penalty, &targets).to_kind(Kind::Float)) })
    }

    /// The vector and the bias. `None` if nothing is said about the item.
    pub fn place(&self, item: ItemContent) -> Option<(Vec<f32>, f32)> {
        if item.is_empty() {
            return None;
        }
        let mut sum = vec![0.0; self.effects.dim()];
        self.features.rows_of(item).into_iter().for_each(|row| add_scaled(&mut sum, 1.0, self.effects.row(row)));
        let bias = sum.pop()?;
        Some((sum, bias))
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_bytes("placement.features", serde_json::to_vec(&self.features).expect("its keys are strings"));
        weights.put("placement.effects", self.effects.clone());
    }

    /// `None` for a model that has none.
    pub fn load(weights: &mut Weights, item_dim: usize) -> Result<Option<Self>> {
        if !weights.has("placement.features") {
            return Ok(None);
        }
        let features = serde_json::from_slice::<Features>(&weights.take_bytes("placement.features")?).ok();
        let features = features.filter(|features| features.rows.values().all(|&row| row <= features.rows.len()));
        let features = features.ok_or_else(|| Code::Corrupt.because("the features of the items cannot be read"))?;
        let effects = weights.take("placement.effects", Some(features.rows.len() + 1), Some(item_dim + 1))?;
        Ok(Some(Self { features, effects }))
    }
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::Property;
    use recuse_core::numeric::Rng;

    use super::*;
    use crate::items::ScoreFunction;

    #[test]
    fn a_large_catalogue_in_which_every_item_has_every_property_is_placed() {
        let mut rng = Rng::new(1);
        let mut draw = |_| -> Properties {
            let choices = [("a", 2), ("b", 3), ("c", 4), ("d", 5), ("e", 20), ("f", 2)];
            let drawn =
                choices.map(|(name, values)| (name.parse().unwrap(), Property::Text(rng.below(values).to_string())));
            BTreeMap::from(drawn).into()
        };
        let properties = (0..MAX_EXAMPLES).map(&mut draw).collect_vec();
        let catalogue = properties.iter().map(|properties| ItemContent { categories: &[], properties }).collect_vec();
        // The first property decides the vector. Zero would stand for an item that the model does not know.
        let vector = |item: &ItemContent| {
            let (_, first) = item.properties.iter().next().unwrap();
            if first.texts() == ["1"] { [1.0] } else { [2.0] }
        };
        let items = ItemIndex::new(Matrix::from_rows(1, catalogue.iter().map(vector)), ScoreFunction::Dot);
        let counts = (0..MAX_EXAMPLES).map(|row| u32::from(row % 5 == 0)).collect_vec();

        let placement = Placement::regress(&items, &catalogue, &counts).unwrap();
        for item in &catalogue[..20] {
            let (placed, _) = placement.place(*item).unwrap();
            assert!((placed[0] - vector(item)[0]).abs() < 0.01, "{placed:?} for {:?}", vector(item));
        }
    }
}
