//! An audit in three plain sentences.

use super::attackers::Channel;
use super::estimate::Estimate;
use super::findings::Audit;

fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

impl Audit {
    /// What changed in what people are shown, what an attacker can still tell, and what it cost.
    pub fn summary(&self) -> [String; 3] {
        [
            self.shown_in_words().unwrap_or("What each class of users is shown was not measured.".into()),
            self.attack_in_words().unwrap_or("What an attacker can tell was not measured.".into()),
            self.cost_in_words().unwrap_or("The cost in accuracy was not measured.".into()),
        ]
    }

    fn shown_in_words(&self) -> Option<String> {
        let exposure = self.exposure.as_ref()?;
        let [before, after, by_chance] =
            [exposure.gap_before.value, exposure.gap_after.value, exposure.gap_by_chance].map(percent);
        Some(format!(
            "The classes of users were shown different items in {before} of their top-10 places, and with the erasure in \
             {after}; groups drawn at random differ in {by_chance}."
        ))
    }

    fn attack_in_words(&self) -> Option<String> {
        let [before, after] = [self.auc_before(Channel::Vectors)?, self.auc_after(Channel::Vectors)?].map(percent);
        let luck = self.by_chance.get(&Channel::Vectors).map(|&auc| format!(", and luck up to {}", percent(auc)));
        Some(format!(
            "Given the vectors of two users of different classes, the best attacker told which is which {before} of the \
             time, and with the erasure {after}; a coin gets 50%{}.",
            luck.unwrap_or_default()
        ))
    }

    fn cost_in_words(&self) -> Option<String> {
        let overall = percent(self.ndcg_kept?.value);
        let who_pays = self.class_that_keeps_least().map(|(class, kept)| {
            let [value, low, high] = [kept.value, kept.low, kept.high].map(percent);
            format!("; the class `{class}` keeps least, {value} ({low} to {high})")
        });
        Some(format!("The lists keep {overall} of their accuracy{}.", who_pays.unwrap_or_default()))
    }

    /// `None` unless there are two classes to compare.
    fn class_that_keeps_least(&self) -> Option<(&str, Estimate)> {
        let measured = self.ndcg_kept_by_class.iter().filter_map(|one| Some((one.class.as_str(), one.ndcg_kept?)));
        measured.clone().nth(1)?;
        measured.min_by(|left, right| left.1.value.total_cmp(&right.1.value))
    }
}
