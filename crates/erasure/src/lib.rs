//! Fits erasers and audits them. Both take user vectors and classes, and know no recommender:
//! a `RankingContext`, where there is one, adds lists and their accuracy.

mod audit;
mod cohort;
mod fit;
mod logistic;
#[cfg(test)]
mod tests;
mod tuning;

pub use audit::{Auditor, ndcg_kept, paper_attack};
pub use cohort::Cohorts;
pub use fit::{Alignment, fit_eraser, fit_eraser_seeded, fit_guard};
pub use tuning::choose_strength;
