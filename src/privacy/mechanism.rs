//! The two ways to randomise feedback. Both keep a positive with the probability `p = e^ε / (e^ε + 1)`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::dataset::{Histories, ItemKey};
use crate::error::{Code, Error, Result};
use crate::numeric::Draws;

/// Randomised response fills a fixed share of all cells, however few the real interactions.
const MOST_ADDED: f64 = 100e6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Mechanism {
    /// The study's: swaps some positives for random items. It gives deniability, and is not epsilon-DP.
    #[default]
    Substitution,
    /// Flips every cell of the interaction matrix with the same probability. It is epsilon-DP for each interaction.
    RandomisedResponse,
}

/// A privacy budget, from 0.001 to 100. The lower it is, the more noise.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(try_from = "f64")]
pub struct Epsilon(f64);

impl TryFrom<f64> for Epsilon {
    type Error = Error;

    fn try_from(value: f64) -> Result<Self> {
        match (0.001..=100.0).contains(&value) {
            true => Ok(Self(value)),
            false => Err(Code::InvalidField.because(format!("epsilon must be from 0.001 to 100, not {value}"))),
        }
    }
}

impl std::str::FromStr for Epsilon {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<f64>().map_err(|_| Code::InvalidField.because("epsilon must be a number"))?.try_into()
    }
}

impl std::fmt::Display for Epsilon {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Privacy {
    pub mechanism: Mechanism,
    pub epsilon: Epsilon,
}

impl Privacy {
    /// `1 - p`.
    fn flip(self) -> f64 {
        (self.epsilon.0.exp() + 1.0).recip()
    }

    pub fn guarantee(self) -> String {
        let epsilon = self.epsilon;
        match self.mechanism {
            Mechanism::Substitution => format!(
                "Not {epsilon}-differentially private: for a user with n of M items, the likelihood ratio of one \
                 interaction is e^{epsilon} (M - n) / n. The mechanism randomised-response is."
            ),
            Mechanism::RandomisedResponse => {
                format!(
                    "The vectors are {epsilon}-differentially private for each interaction. Lists also depend on true histories."
                )
            }
        }
    }

    /// The histories come back shuffled, since their order would tell the added items from the real ones.
    pub fn randomise(self, histories: &Histories, draws: &mut Draws) -> Result<Histories> {
        let candidates = |own: usize| match (self.mechanism, histories.items() - own) {
            (Mechanism::Substitution, missing) => missing.min(own),
            (Mechanism::RandomisedResponse, missing) => missing,
        };
        let added = histories.iter().map(|(_, items)| candidates(items.len()) as f64 * self.flip()).sum::<f64>();
        if self.mechanism == Mechanism::RandomisedResponse && added > MOST_ADDED {
            let enough = (added / self.flip() / MOST_ADDED - 1.0).ln();
            return Err(Code::InvalidParameter.because(format!(
                "randomised response at epsilon {} would add {added:.0} interactions, and the limit is {MOST_ADDED}; \
                 this data needs an epsilon above {enough:.2}",
                self.epsilon
            )));
        }
        let randomise = |(_, items): (_, &[ItemKey])| {
            let mut own = items.to_vec();
            own.sort_unstable();
            // For each of the user's items, how many that they lack come before it.
            let gaps: Vec<usize> = own.iter().enumerate().map(|(place, item)| item.row() - place).collect();
            own.retain(|_| !draws.chance(self.flip()));
            let count = draws.successes(candidates(items.len()), self.flip());
            let lacking = draws.distinct(count, histories.items() - items.len());
            own.extend(lacking.map(|nth| ItemKey::at(nth + gaps.partition_point(|&gap| gap <= nth))));
            draws.shuffle(&mut own);
            own
        };
        Ok(Histories::new(histories.iter().map(randomise).collect(), histories.items()))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    const USERS: usize = 20_000;
    const OWN: [u32; 4] = [7, 0, 3, 4];

    /// The share of users who end up with each of 20 items.
    fn rates(mechanism: Mechanism, epsilon: f64) -> Vec<f64> {
        let histories = Histories::new(vec![OWN.map(ItemKey).to_vec(); USERS], 20);
        let noisy = Privacy { mechanism, epsilon: Epsilon(epsilon) }.randomise(&histories, &mut Draws::new(1)).unwrap();
        assert!(noisy.iter().all(|(_, items)| items.iter().all_unique()));
        noisy.item_counts().into_iter().map(|count| f64::from(count) / USERS as f64).collect()
    }

    #[test]
    fn each_item_is_kept_or_added_at_its_mechanisms_rate() {
        for (epsilon, p) in [(2.0, 0.880797), (1.0, 0.731059), (0.1, 0.524979)] {
            // Substitution considers 4 of the 16 missing items, and randomised response all of them.
            for (mechanism, added) in
                [(Mechanism::Substitution, (1.0 - p) / 4.0), (Mechanism::RandomisedResponse, 1.0 - p)]
            {
                for (item, found) in (0..).zip(rates(mechanism, epsilon)) {
                    let expected: f64 = if OWN.contains(&item) { p } else { added };
                    let deviations = (found - expected) / (expected * (1.0 - expected) / USERS as f64).sqrt();
                    assert!(
                        deviations.abs() < 4.0,
                        "{mechanism} at {epsilon}: item {item} has {found}, not {expected}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_real_item_is_no_more_likely_to_stand_first_than_an_added_one() {
        let histories = Histories::new(vec![vec![ItemKey(0)]; USERS], 2);
        let privacy = Privacy { mechanism: Mechanism::Substitution, epsilon: Epsilon(0.1) };
        let noisy = privacy.randomise(&histories, &mut Draws::new(2)).unwrap();
        let firsts = noisy.iter().filter(|(_, items)| items.len() == 2).counts_by(|(_, items)| items[0].0);
        assert!(firsts[&0].abs_diff(firsts[&1]) < 300, "{firsts:?}");
    }

    #[test]
    fn randomised_response_that_would_flood_the_memory_is_refused_with_the_epsilon_needed() {
        let histories = Histories::new(vec![vec![ItemKey(0)]; 1000], 1_000_001);
        let privacy = Privacy { mechanism: Mechanism::RandomisedResponse, epsilon: Epsilon(1.0) };
        assert!(privacy.randomise(&histories, &mut Draws::new(0)).unwrap_err().detail.contains("above 2.20"));
    }
}
