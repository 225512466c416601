use recuse_core::audit::{Audit, Channel};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::{RankingContext, Scored};
use strum::VariantArray;

use super::cost::Cost;
use super::findings::findings;
use super::observation::Observation;
use super::panel::{Attacks, Panel};
use super::statistics::Predictions;
use crate::cohort::Cohorts;

/// Audits erasures of one attribute. They must have been fitted on `cohorts.fit` alone.
#[derive(Clone, Copy)]
pub struct Auditor<'a> {
    pub cohorts: &'a Cohorts,
    pub classes: &'a Classes,
    /// Without it, only vectors are attacked, and no cost is measured.
    pub ranking: Option<RankingContext<'a>>,
}

/// The half of an audit that needs no module, so that it can be taken while the module is fitted.
pub struct Baseline<'a> {
    auditor: Auditor<'a>,
    observation: Observation,
    attacks: Attacks,
}

impl<'a> Auditor<'a> {
    pub fn audit(self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        self.baseline(progress)?.audit(stack, progress)
    }

    pub fn baseline(self, progress: &Progress) -> Result<Baseline<'a>> {
        let observation = self.observe(None);
        let attacks = self.panel(None, &observation).attack(Channel::VARIANTS, progress)?;
        Ok(Baseline { auditor: self, observation, attacks })
    }

    /// Only the strongest AUC on each of `channels`. `own_lists` replaces the scorer's lists.
    pub fn strongest_attacks<const N: usize>(
        self,
        channels: [Channel; N],
        stack: Option<&Stack>,
        own_lists: Option<&dyn Fn(UserKey) -> Vec<Scored>>,
        progress: &Progress,
    ) -> Result<[Option<f64>; N]> {
        let mut observation = self.observe(stack);
        if let Some(list) = own_lists {
            observation
                .lists
                .iter_mut()
                .zip(&self.cohorts.audit.users)
                .for_each(|(lists, &user)| lists.long = list(user));
        }
        let attacks = self.panel(stack, &observation).attack(&channels, progress)?;
        Ok(channels.map(|channel| attacks.strongest(channel).map(Predictions::auc_value)))
    }

    fn observe(self, stack: Option<&Stack>) -> Observation {
        Observation::of(&self.cohorts.audit, stack, self.ranking)
    }

    fn panel(self, stack: Option<&'a Stack>, observation: &'a Observation) -> Panel<'a> {
        let item_vectors = self.ranking.map(|ranking| ranking.scorer.item_vectors());
        Panel { cohorts: self.cohorts, classes: self.classes, stack, observation, item_vectors }
    }
}

impl Baseline<'_> {
    pub fn audit(&self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        let Auditor { cohorts, classes, ranking } = self.auditor;
        let observation = self.auditor.observe(Some(stack));
        let attacks = self.auditor.panel(Some(stack), &observation).attack(Channel::VARIANTS, progress)?;
        let lists = [&self.observation.lists[..], &observation.lists];
        let cost = ranking.map(|ranking| Cost::of(ranking, &cohorts.audit.users, classes, lists));
        Ok(findings([&self.attacks, &attacks], cost, cohorts, classes, stack))
    }
}
