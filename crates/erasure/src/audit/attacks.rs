//! What a panel of attackers achieved, and what it would achieve by luck.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Attacker, Channel};
use recuse_core::numeric::rounded;

use super::statistics::Predictions;

const SHUFFLES: usize = 200;
/// The figure for chance is exceeded in this many of the shuffles: one in a hundred.
const LUCKIER_SHUFFLES: usize = 2;

/// The predictions of each attacker who had anything to look at.
pub struct Attacks(pub Vec<(Attacker, Predictions)>);

impl Attacks {
    fn on(&self, channel: Channel) -> impl Iterator<Item = &Predictions> {
        self.0.iter().filter(move |(attacker, _)| attacker.channel() == channel).map(|(_, predictions)| predictions)
    }

    /// Takes over the predictions of `other` on one channel.
    pub fn adopt(&mut self, channel: Channel, other: &Self) {
        self.0.extend(other.0.iter().filter(|(attacker, _)| attacker.channel() == channel).cloned());
        self.0.sort_by_key(|&(attacker, _)| attacker as usize);
    }

    pub fn strongest(&self, channel: Channel) -> Option<&Predictions> {
        self.on(channel).max_by(|a, b| a.auc_value().total_cmp(&b.auc_value()))
    }

    /// The AUC that the channel's strongest attacker rarely exceeds when the labels are shuffled.
    pub fn by_chance(&self, channel: Channel) -> Option<f64> {
        let attackers = self.on(channel).collect_vec();
        let aucs = attackers.par_iter().map(|predictions| predictions.aucs_by_chance(SHUFFLES));
        let strongest = aucs.reduce_with(|left, right| left.iter().zip(right).map(|(a, b)| a.max(b)).collect())?;
        strongest.into_iter().sorted_by(f64::total_cmp).nth_back(LUCKIER_SHUFFLES).map(rounded)
    }
}
