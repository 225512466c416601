//! Fits erasers and audits them. Both take user vectors and classes, and know no recommender:
//! a `RankingContext`, where there is one, adds lists and their accuracy.

mod audit;
mod classifiers;
mod cohort;
mod fit;
mod series;
#[cfg(test)]
mod tests;

pub use audit::{Auditor, Stage, paper_attack};
pub use cohort::{Cohort, Cohorts};
pub use fit::{Alignment, Fitted, Fitter, Member};
