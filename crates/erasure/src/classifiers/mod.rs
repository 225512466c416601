//! The classifiers that the audit attacks with, and that a fit learns from and judges its candidates by.
//!
//! `classifier` names them and cross-validates them. Each other file is one way to learn.

mod classifier;
mod logistic;
mod perceptron;
mod regression;
mod trees;

pub use classifier::{Classifier, Learner, mlp, quadratic, stratified_folds};
pub use logistic::{Logistic, Standardiser};
pub use regression::Ridge;
pub use trees::boosted_trees;
