//! What a training settles by the data, where its caller has not.

use recuse_core::dataset::Histories;
use recuse_core::training::{Dimensions, ModelConfig, ModelKind};

use crate::networks::order_matters;

/// With fewer items for each dimension, `elsa` would learn them by heart.
const ITEMS_PER_DIMENSION: usize = 8;
const MIN_DIMENSIONS: usize = 16;

/// The settings to train with, and if it chose the model, a sentence that says why.
pub fn choose_model(asked: ModelConfig, histories: &Histories) -> (ModelConfig, Option<String>) {
    let (model, why) = match asked.chooses_model {
        false => (asked.model, None),
        true if histories.is_untimed() => (ModelKind::Elsa, Some("the data has no times")),
        true if order_matters(histories) => {
            (ModelKind::Recency, Some("the order of a history predicts what comes next"))
        }
        true => (ModelKind::Elsa, Some("the order of a history predicts nothing")),
    };
    let mut config = ModelConfig { model, ..asked };
    if model == ModelKind::Elsa && asked.dimensions.is_none() {
        let items = histories.item_counts().into_iter().filter(|&users| users > 0).count();
        config.dimensions = Some(Dimensions::nearest(
            (items / ITEMS_PER_DIMENSION).next_multiple_of(8).clamp(MIN_DIMENSIONS, config.dim()),
        ));
        config.chose_dimensions = true;
    }
    (config, why.map(|why| format!("It chose `{model}`, because {why}.")))
}
