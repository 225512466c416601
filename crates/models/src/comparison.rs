//! Two models' lists for the same users, side by side.

use rayon::prelude::*;
use recuse_core::dataset::{Histories, UserKey, VectorSource, without};
use recuse_core::numeric::mean;
use recuse_core::ranking::{Impact, LIST_LENGTH, Outcome, Popularity, list_for, ndcg, recall};

use crate::model::Model;

/// More would sharpen no figure.
const MAX_USERS: usize = 20_000;
/// Another seed alone can cost this share of NDCG.
const MIN_CLEAR_LOSS: f64 = 0.05;

/// The impact of going from the first model to the second, before any erasure, on users whom both know.
/// Recall counts only the interactions that both withhold.
pub fn compare(models: [&Model; 2], histories: &Histories) -> Impact {
    let sources = models.map(|model| model.vectors(histories));
    let mut users = sources[0].users();
    users.retain(|&user| !histories.of(user).is_empty() && sources[1].has(user));
    let users: Vec<UserKey> = users.iter().copied().step_by(users.len().div_ceil(MAX_USERS).max(1)).collect();
    let outcomes = models.map(|model| {
        let outcome = |&user: &UserKey| {
            let mut wanted = models[0].holdout.of(user).to_vec();
            wanted.retain(|item| models[1].holdout.of(user).contains(item));
            let vector = model.vectors(histories).vector(user);
            let list = list_for(vector.as_deref(), &*model.items, &without(histories.of(user), &wanted), LIST_LENGTH);
            Outcome { recall: recall(&list, &wanted), list }
        };
        users.par_iter().map(outcome).collect::<Vec<_>>()
    });
    let popularity = Popularity { counts: &histories.item_counts(), users: histories.active_users() };
    let profiles: Vec<_> = users.iter().map(|&user| histories.of(user)).collect();
    Impact::of(popularity, &profiles, [&outcomes[0], &outcomes[1]])
}

/// The two models' NDCG@10 if the second is clearly worse, on the newest interactions that the second withholds.
/// The first may not know a user or an item yet, which counts against it as it does in service.
pub fn loss_of_accuracy(models: [&Model; 2], histories: &Histories) -> Option<[f64; 2]> {
    let gains = |&user: &UserKey| {
        let wanted = models[1].holdout.of(user);
        let seen = without(histories.of(user), wanted);
        models.map(|model| {
            let vector = model.any_vector(user, histories.weighing(user, &seen));
            ndcg(&list_for(vector.as_deref(), &*model.items, &seen, LIST_LENGTH), LIST_LENGTH, wanted)
        })
    };
    let users = models[1].holdout.users().into_iter().filter(|&user| !histories.of(user).is_empty());
    let gains: Vec<[f64; 2]> = users.take(MAX_USERS).collect::<Vec<_>>().par_iter().map(gains).collect();

    let before = mean(gains.iter().map(|gain| gain[0]))?;
    let after = mean(gains.iter().map(|gain| gain[1]))?;
    let loss = before - after;
    let variance = mean(gains.iter().map(|gain| (gain[0] - gain[1] - loss).powi(2)))?;
    let standard_error = (variance / gains.len() as f64).sqrt();
    (loss > 2.0 * standard_error && loss > MIN_CLEAR_LOSS * before).then_some([before, after])
}
