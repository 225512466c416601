//! The two ways to randomise feedback. Both keep a positive with the probability `p = e^ε / (e^ε + 1)`.

use recuse_core::dataset::{Histories, ItemKey};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Rng;
use recuse_core::training::{Mechanism, Privacy};

/// Randomised response fills a fixed share of all cells, however few the real interactions.
const MAX_ADDED: f64 = 100e6;

/// The histories come back shuffled, since their order would tell the added items from the real ones.
pub fn randomise(privacy: Privacy, histories: &Histories, rng: &mut Rng) -> Result<Histories> {
    let flip = privacy.flip_probability();
    let candidates = |own: usize| match (privacy.mechanism, histories.items() - own) {
        (Mechanism::Substitution, missing) => missing.min(own),
        (Mechanism::RandomisedResponse, missing) => missing,
    };
    let added = histories.iter().map(|(_, items)| candidates(items.len()) as f64 * flip).sum::<f64>();
    if privacy.mechanism == Mechanism::RandomisedResponse && added > MAX_ADDED {
        let enough = (added / flip / MAX_ADDED - 1.0).ln();
        return Err(Code::InvalidParameter.because(format!(
            "randomised response at epsilon {} would add {added:.0} interactions, and the limit is {MAX_ADDED}; \
                 this data needs an epsilon above {enough:.2}",
            privacy.epsilon
        )));
    }

    let noisy = |(_, items): (_, &[ItemKey])| {
        let mut own = items.to_vec();
        own.sort_unstable();
        // For each of the user's items, how many that they lack come before it.
        let gaps: Vec<usize> = own.iter().enumerate().map(|(place, item)| item.row() - place).collect();
        own.retain(|_| !rng.bernoulli(flip));
        let count = rng.binomial(candidates(items.len()), flip);
        let lacking = rng.distinct(count, histories.items() - items.len());
        own.extend(lacking.map(|nth| ItemKey::at(nth + gaps.partition_point(|&gap| gap <= nth))));
        rng.shuffle(&mut own);
        own
    };
    Ok(Histories::new(histories.iter().map(noisy).collect(), histories.items()))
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
        let noisy =
            randomise(Privacy { mechanism, epsilon: epsilon.try_into().unwrap() }, &histories, &mut Rng::new(1))
                .unwrap();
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
        let privacy = Privacy { mechanism: Mechanism::Substitution, epsilon: 0.1.try_into().unwrap() };
        let noisy = randomise(privacy, &histories, &mut Rng::new(2)).unwrap();
        let firsts = noisy.iter().filter(|(_, items)| items.len() == 2).counts_by(|(_, items)| items[0].0);
        assert!(firsts[&0].abs_diff(firsts[&1]) < 300, "{firsts:?}");
    }

    #[test]
    fn randomised_response_that_would_flood_the_memory_is_refused_with_the_epsilon_needed() {
        let histories = Histories::new(vec![vec![ItemKey(0)]; 1000], 1_000_001);
        let privacy = Privacy { mechanism: Mechanism::RandomisedResponse, epsilon: 1.0.try_into().unwrap() };
        assert!(randomise(privacy, &histories, &mut Rng::new(0)).unwrap_err().detail.contains("above 2.20"));
    }
}
