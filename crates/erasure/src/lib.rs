//! Fits erasers and audits them. Both take user vectors and classes, and know no recommender:
//! a `RankingContext`, where there is one, adds lists and their accuracy.

mod audit;
mod cohort;
mod fit;
mod logistic;
mod series;
#[cfg(test)]
mod tests;
mod tuning;

pub use audit::{Auditor, Baseline, paper_attack};
pub use cohort::{Cohort, Cohorts};
pub use fit::{Alignment, Concept, Fitter, Member};
pub use tuning::{gentler, much_stronger, raise_strength};
