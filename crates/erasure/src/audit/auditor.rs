use recuse_core::audit::{Audit, Channel, Estimate};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::erasure::Stack;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;

use super::cost::{Cost, Lists};
use super::findings::findings;
use super::panel::{Attacks, Observed};
use super::statistics::Predictions;
use crate::cohort::{Cohort, Cohorts};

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
    lists: Option<Lists>,
    attacks: Attacks,
}

impl<'a> Auditor<'a> {
    pub fn audit(self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        self.baseline(progress)?.audit(stack, progress)
    }

    pub fn baseline(self, progress: &Progress) -> Result<Baseline<'a>> {
        let (attacks, lists) = self.attack(None, None, progress)?;
        Ok(Baseline { auditor: self, lists, attacks })
    }

    /// Only the strongest AUCs on vectors and on lists. `own_lists` replaces the scorer's top 10s.
    pub fn strongest_attacks(
        self,
        stack: Option<&Stack>,
        own_lists: Option<&dyn Fn(UserKey) -> Vec<ItemKey>>,
        progress: &Progress,
    ) -> Result<[Option<f64>; 2]> {
        let lists = own_lists.map(|list| Lists::given(self.cohorts.audit.users.iter().map(|&user| list(user))));
        let (attacks, _) = self.attack(stack, lists, progress)?;
        Ok([Channel::Vectors, Channel::Lists].map(|channel| attacks.strongest(channel).map(Predictions::auc_value)))
    }

    fn attack(
        self,
        stack: Option<&Stack>,
        lists: Option<Lists>,
        progress: &Progress,
    ) -> Result<(Attacks, Option<Lists>)> {
        let victims = &self.cohorts.audit;
        let vectors = victims.through(stack);
        let lists = lists.or_else(|| self.ranking.map(|ranking| Lists::of(ranking, &victims.users, &vectors)));
        let items = self.ranking.map(|ranking| ranking.scorer.item_vectors());
        let observed = Observed { stack, vectors: &vectors, lists: lists.as_ref().zip(items) };
        Ok((Attacks::on(self.cohorts, self.classes, observed, progress)?, lists))
    }
}

impl Baseline<'_> {
    pub fn audit(self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        let Auditor { cohorts, classes, ranking } = self.auditor;
        let (attacks, lists) = self.auditor.attack(Some(stack), None, progress)?;
        let cost = match (ranking, &self.lists, &lists) {
            (Some(ranking), Some(before), Some(after)) => {
                Some(Cost::of(ranking, &cohorts.audit.users, [before, after]))
            }
            _ => None,
        };
        Ok(findings([self.attacks, attacks], cost, cohorts, classes, stack))
    }
}

/// Only an audit's `ndcg_kept`.
pub fn ndcg_kept(ranking: RankingContext, audit_users: &Cohort, stack: &Stack) -> Option<Estimate> {
    let lists = [None, Some(stack)].map(|stack| Lists::of(ranking, &audit_users.users, &audit_users.through(stack)));
    Cost::of(ranking, &audit_users.users, lists.each_ref()).ndcg_kept
}
