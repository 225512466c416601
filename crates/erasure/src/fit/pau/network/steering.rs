//! Steers the weight of the leak, so that the lists keep a given share of their accuracy.
//!
//! It is a proportional-integral controller on the weight's logarithm. The network takes hundreds of steps to follow a
//! new weight, so a weight that only summed its errors would swing far past the aim, and back.

use recuse_core::erasure::Step;

use crate::fit::pau::accuracy::Accuracy;
use crate::fit::pau::budget::strength_that_keeps;

/// It takes a turn after this many steps, and estimates the NDCG kept on this many vectors.
pub const STEERING_PERIOD: usize = 16;
const ROWS: usize = 128;
/// Every this many turns, the estimate is held against real interactions.
const CORRECTION_PERIOD: usize = 10;
/// The gains, for an error in the share of NDCG kept. That of the integral is for each turn at the full learning rate.
const PROPORTIONAL_GAIN: f64 = 25.0;
const INTEGRAL_GAIN: f64 = 4.0;
const MAX_ERROR: f64 = 0.05;
/// A turn's share in the running error.
const ERROR_RATE: f64 = 0.4;
/// The integral's part of the weight stays within these bounds.
const WEIGHT_RANGE: (f64, f64) = (1e-3, 100.0);

pub struct Steering<'a> {
    accuracy: &'a Accuracy<'a>,
    turns: usize,
    /// The latest factor from the estimated loss of NDCG to the real one.
    correction: f64,
    /// How much more is kept than is aimed at, as a running mean.
    error: f64,
    integral: f64,
}

impl<'a> Steering<'a> {
    pub fn new(accuracy: &'a Accuracy<'a>) -> Self {
        Self { accuracy, turns: 0, correction: 1.0, error: 0.0, integral: 1.0 }
    }

    /// It starts as the strength that has this aim, so that a new aim tells at once.
    pub fn weight(&self, aim: f64) -> f64 {
        strength_that_keeps(aim) * self.integral * (PROPORTIONAL_GAIN * self.error).exp()
    }

    /// `slowing` is the factor on the network's learning rate.
    pub fn turn(&mut self, network: &Step, aim: f64, slowing: f64) {
        self.turns += 1;
        if self.turns % CORRECTION_PERIOD == CORRECTION_PERIOD / 2 {
            self.correction = self.accuracy.loss_and_correction(network).1;
        }
        let loss = self.accuracy.expected_loss(network, self.turns * ROWS..(self.turns + 1) * ROWS) * self.correction;
        let error = (1.0 - loss - aim).clamp(-MAX_ERROR, MAX_ERROR);
        self.error += ERROR_RATE * (error - self.error);
        self.integral = (self.integral * (INTEGRAL_GAIN * slowing * error).exp()).clamp(WEIGHT_RANGE.0, WEIGHT_RANGE.1);
    }
}
