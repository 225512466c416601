//! What a training settles by the data, where its caller has not.

use recuse_core::dataset::{Histories, Timing};
use recuse_core::training::{ModelConfig, ModelKind};

use crate::networks::{is_rich, order_matters};

/// The settings to train with, and if it chose the model, a sentence that says why.
pub fn choose_model(asked: ModelConfig, histories: &Histories) -> (ModelConfig, Option<String>) {
    let (model, why) = match histories.timing() {
        _ if !asked.chooses_model => return (asked, None),
        Timing::Absent => (ModelKind::Elsa, "the data has no times"),
        Timing::Tied => (ModelKind::Elsa, "each user's times are nearly all equal"),
        Timing::Distinct if order_matters(histories) => {
            (ModelKind::Recency, "the order of a history predicts what comes next")
        }
        Timing::Distinct => (ModelKind::Elsa, "the order of a history predicts nothing"),
    };
    (ModelConfig { model, ..asked }, Some(format!("It chose `{model}`, because {why}.")))
}

/// The dimensions of `recency`, and a sentence that says why.
pub fn choose_width(train: &Histories) -> (usize, String) {
    let (dim, why) = match is_rich(train) {
        true => (128, "there are many interactions, in all and for each item"),
        false => (64, "there are too few interactions for more"),
    };
    (dim, format!("It chose {dim} dimensions, because {why}."))
}
