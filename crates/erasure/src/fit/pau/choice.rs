//! The contest between the candidates.

use std::slice::from_ref;

use recuse_core::erasure::{Candidate, Step};
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;

use super::accuracy::Accuracy;
use super::budget::Budget;
use super::goal::Goal;
use super::judge::{Judge, Leaks};
use super::network::{Settings, Training};
use super::projections::Removal;
use super::subspace;
use crate::cohort::Cohort;

/// A candidate that leaves nothing to find in the users' own vectors may well be exact. So a less simple one must lower the
/// attackers' AUC by this much, which is more than the judge's noise.
const MIN_GAIN_TO_SWITCH: f64 = 0.02;
/// More accuracy is spent only if that lowers the AUC by this much.
const MIN_GAIN_TO_SPEND: f64 = 0.005;

pub struct Choice {
    pub step: Step,
    pub candidate: Candidate,
    pub is_capped: bool,
    pub has_spent_on: bool,
}

/// A projection that has been judged.
#[derive(Clone)]
struct Entry {
    candidate: Candidate,
    step: Step,
    kept: f64,
    leaks: Leaks,
}

/// The best candidate at one aim.
#[derive(Clone)]
struct Round<'a> {
    aim: f64,
    /// `None` is the network.
    projection: Option<&'a Entry>,
    leaks: Leaks,
    /// While this falls, the network may yet overtake a projection.
    network_lead: f64,
}

pub fn fit(cohort: &Cohort, goals: &[Goal], ranking: Option<RankingContext>, progress: &Progress) -> Result<Choice> {
    let settings = Settings::of(goals);
    let accuracy = Accuracy::of(cohort, ranking);
    let budget = Budget::of(goals, accuracy.is_calibrated);
    let mut removal = Removal::of(cohort, ranking, &accuracy, budget.aim);
    let judge = Judge::new(cohort, goals, removal.remove_means(cohort, goals), ranking);
    let judged = |candidate, step: Step| {
        let entry = Entry { candidate, kept: accuracy.kept(&step), leaks: judge.leaks(from_ref(&step)), step };
        tracing::debug!(%candidate, kept = entry.kept, leaks = ?entry.leaks, "a candidate was judged");
        entry
    };
    let is_perfect = |entry: &&Entry| entry.kept >= budget.tolerated && entry.leaks.is_nothing();
    let choose = |entry: &Entry| Choice {
        step: entry.step.clone(),
        candidate: entry.candidate,
        is_capped: false,
        has_spent_on: entry.kept < budget.tolerated,
    };

    // 1. The projections, unless the caller has asked for the network by giving its steps.
    let leace = judged(Candidate::Leace, removal.freeze());
    let mut projections = Vec::new();
    if settings.steps.is_none() && leace.kept >= budget.least_kept() {
        projections.push(leace.clone());
        if !leace.leaks.is_nothing() {
            let is_affordable = |step: &Step| accuracy.kept(step) >= budget.least_kept();
            let found = subspace::fit(cohort, goals, removal, is_affordable, settings.seed, progress)?;
            projections.extend(found.map(|step| judged(Candidate::Subspace, step)));
        }
    }
    if let Some(perfect) = projections.iter().find(is_perfect) {
        return Ok(choose(perfect));
    }

    // 2. The network, steered to the budget. Where the best of all still leaves too much, the budget grows.
    let Some(mut training) = Training::new(cohort, goals, &leace.leaks, ranking, &accuracy, settings) else {
        return Ok(choose(&leace));
    };
    let before = judge.leaks(&[]);
    let mut try_aim = |aim: f64| -> Result<Round> {
        let step = training.search(aim, progress)?;
        let network = judge.leaks(from_ref(&step));
        tracing::debug!(aim, kept = accuracy.kept(&step), ?network, ?before, "the network was judged");
        let affordable = projections.iter().filter(|entry| entry.kept >= aim.min(budget.tolerated));
        Ok(Round::best(aim, affordable, network))
    };
    let mut best = try_aim(budget.aim)?;
    let mut latest = best.clone();
    while let Some(aim) = budget.below(latest.aim).filter(|_| best.leaks.is_too_much(&before)) {
        let dearer = try_aim(aim)?;
        if dearer.leaks.lead() < best.leaks.lead() - MIN_GAIN_TO_SPEND {
            best = dearer.clone();
        } else if dearer.network_lead > latest.network_lead - MIN_GAIN_TO_SPEND {
            break;
        }
        latest = dearer;
    }

    // 3. A network that has won learns from the held-out users too, and settles.
    if let Some(projection) = best.projection {
        return Ok(choose(projection));
    }
    Ok(Choice {
        step: training.finish(best.aim, progress)?,
        candidate: Candidate::Network,
        is_capped: training.is_capped,
        has_spent_on: best.aim < budget.aim,
    })
}

impl<'a> Round<'a> {
    /// `projections` come simplest first.
    fn best(aim: f64, projections: impl Iterator<Item = &'a Entry>, network: Leaks) -> Self {
        let network_lead = network.lead();
        let rounds =
            projections.map(|entry| Self { aim, projection: Some(entry), leaks: entry.leaks.clone(), network_lead });
        let better = |simpler: Self, other: Self| {
            let margin = if simpler.leaks.is_nothing_in_own_vectors() { MIN_GAIN_TO_SWITCH } else { 0.0 };
            if other.leaks.lead() < simpler.leaks.lead() - margin { other } else { simpler }
        };
        rounds
            .chain([Self { aim, projection: None, leaks: network, network_lead }])
            .reduce(better)
            .expect("there is the network")
    }
}
