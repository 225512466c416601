//! The privacy study's three tables, and how they are drawn.

use recuse_core::ranking::{Impact, Strength};
use recuse_core::training::ModelKind;
use serde_json::{Value, json};

use super::trial::{Arm, Lists, Target};
use crate::chart::{Axis, Chart, Marks};
use crate::experiment::Findings;
use crate::sheet::{Record, Sheet};

const RECALL: Axis = ("recall_at_10", "Recall@10");
const POP_LIFT: Axis = ("pop_lift", "PopLift");

pub struct Run {
    pub model: ModelKind,
    pub seed: u64,
    pub arm: Arm,
    pub lists: Vec<Lists>,
}

impl Run {
    /// `keys` join the columns that tell rows apart; `figures` are averaged over the seeds.
    fn record(&self, keys: &[(&'static str, Value)], figures: &[(&'static str, Option<f64>)]) -> Record {
        let epsilon = if let Arm::Noise(privacy) = self.arm { Some(privacy.epsilon) } else { None };
        let mut record = Record::from([("model", json!(self.model)), ("epsilon", json!(epsilon))]);
        record.extend(keys.iter().cloned().chain([("seed", json!(self.seed))]));
        record.extend(figures.iter().map(|&(name, figure)| (name, json!(figure))));
        record
    }

    fn impact(&self) -> Option<Record> {
        let arm = match self.arm {
            Arm::Control => "control".to_owned(),
            Arm::Noise(privacy) => format!("ε = {}", privacy.epsilon),
            Arm::Original | Arm::Erasure => return None,
        };
        let impact = &self.lists[0].impact;
        let figures = [
            ("impacted_share", impact.impacted_share),
            ("jaccard_distance", impact.jaccard_distance),
            ("recall_at_10", impact.recall_at_10.after),
            ("delta_recall", impact.delta_recall),
            ("delta_mean_recall", impact.recall_at_10.relative_change),
            ("average_popularity", impact.average_popularity.after),
            ("pop_lift", impact.pop_lift.after),
            ("delta_pop_lift", impact.pop_lift.relative_change),
            ("pop_lift_low", impact.pop_lift_low.after),
            ("pop_lift_high", impact.pop_lift_high.after),
            ("disparate_impact", impact.disparate_impact.after),
        ];
        Some(self.record(&[("arm", json!(arm))], &figures))
    }

    fn calibration(&self) -> impl Iterator<Item = Record> {
        let plain = &self.lists[0].impact;
        let share = |part: Option<f64>, whole: Option<f64>| Some(part? / whole.filter(|&whole| whole > 0.0)?);
        let record = move |Lists { calibration, impact, .. }: &Lists| {
            let fall = |figure: fn(&Impact) -> Option<f64>| Some(figure(plain)? - figure(impact)?);
            let figures = [
                ("recall_at_10", impact.recall_at_10.after),
                ("recall_lost", share(fall(|impact| impact.recall_at_10.after), plain.recall_at_10.after)),
                ("pop_lift", impact.pop_lift.after),
                ("added_pop_lift_removed", share(fall(|impact| impact.pop_lift.after), plain.pop_lift.change)),
                ("disparate_impact", impact.disparate_impact.after),
            ];
            self.record(&[("strength", json!(calibration.map_or(Strength::NONE, |(_, strength)| strength)))], &figures)
        };
        self.lists.iter().filter(|_| matches!(self.arm, Arm::Noise(_))).map(record)
    }

    fn trade_off(&self) -> impl Iterator<Item = Record> {
        self.lists.iter().filter_map(|Lists { calibration, impact, attacks }| {
            let [attack_auc, list_auc] = (*attacks)?;
            let treatment = match (self.arm, calibration) {
                (Arm::Noise(_), _) => "noise",
                (Arm::Erasure, None) => "pau",
                (Arm::Erasure, Some((Target::OwnHistory, _))) => "pau, own calibration",
                (Arm::Erasure, Some((Target::Everyone, _))) => "pau, common calibration",
                (Arm::Original | Arm::Control, _) => "original",
            };
            let figures = [
                ("recall_at_10", impact.recall_at_10.after),
                ("pop_lift", impact.pop_lift.after),
                ("attack_auc", attack_auc),
                ("list_auc", list_auc),
            ];
            Some(self.record(&[("treatment", json!(treatment))], &figures))
        })
    }
}

pub fn findings(runs: &[Run]) -> Vec<Findings> {
    let bars = |name, y| Chart { name, panels: &[], series: &["model"], x: ("arm", ""), y, marks: Marks::Bars };
    let lines = |name, series, y| Chart { name, panels: &["model"], series, x: RECALL, y, marks: Marks::Lines };
    let table = |name: &str, runs, charts| Findings { name: name.into(), runs: Sheet(runs), charts };
    let changes = &[
        ("jaccard_distance", "Jaccard distance"),
        ("delta_recall", "relative change in recall"),
        ("delta_pop_lift", "relative change in PopLift"),
    ];
    let groups = &[
        ("pop_lift_low", "PopLift of U_low"),
        ("pop_lift_high", "PopLift of U_high"),
        ("disparate_impact", "disparate impact"),
    ];
    let costs = &[("attack_auc", "AUC on vectors"), ("list_auc", "AUC on lists"), POP_LIFT];
    let mut tables = vec![
        table(
            "privacy",
            runs.iter().filter_map(Run::impact).collect(),
            vec![bars("privacy", changes), bars("privacy-groups", groups)],
        ),
        table(
            "calibration",
            runs.iter().flat_map(Run::calibration).collect(),
            vec![lines("calibration", &["epsilon"], &[POP_LIFT])],
        ),
        table(
            "trade_off",
            runs.iter().flat_map(Run::trade_off).collect(),
            vec![lines("trade_off", &["treatment"], costs)],
        ),
    ];
    tables.retain(|table| !table.runs.0.is_empty());
    tables
}
