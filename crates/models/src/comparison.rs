//! Two models' lists for the same users, side by side.

use rayon::prelude::*;
use recuse_core::dataset::{Histories, UserKey, VectorSource, without};
use recuse_core::ranking::{Impact, LIST_LENGTH, Outcome, Popularity, list_for, recall};

use crate::model::Model;

/// More would sharpen no figure.
const MAX_USERS: usize = 20_000;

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
