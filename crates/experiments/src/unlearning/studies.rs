//! What each study compares, and how it is drawn.

use recuse_core::erasure::Params;
use recuse_core::training::ModelKind;
use recuse_erasure::Alignment;

use strum::VariantArray;

use super::arms::MethodName::{self, Adv, Au, Dp, Leace, Original, Pau, PauPaper};
use super::arms::{Arm, Treatment};
use crate::chart::{Axis, Chart, Marks};

const NONE: Params = Params::NONE;
const NDCG: Axis = ("ndcg_at_10", "NDCG@10");
const ATTACK: Axis = ("attack_auc", "strongest attacker's AUC");

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    strum::VariantArray,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::Display,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Study {
    /// Table 2: every method on every model
    #[default]
    Table,
    /// Figure 3: running time
    Timing,
    /// Figure 4: the paper's method over lambda and the flood level b
    Sweep,
    /// Figure 2: each loss term left out
    Ablation,
    /// 20 successive changes of request, ending with none
    Requests,
    /// Each method over its main setting
    Tuning,
}

/// One arm for each value of a setting.
fn over(setting: &'static str, values: &[f64], arm: impl Fn(f64) -> Arm) -> Vec<Arm> {
    values.iter().map(|&value| Arm { setting, value: Some(value), ..arm(value) }).collect()
}

fn flood_levels(values: &[f64]) -> Vec<Arm> {
    over("flood_level", values, |b| PauPaper.with(Params { flood_level: Some(b), ..NONE }))
}

impl Study {
    pub(super) fn models(self) -> Vec<ModelKind> {
        match self {
            Self::Table | Self::Timing => vec![ModelKind::Dmf, ModelKind::Ncf, ModelKind::Lightgcn],
            _ => vec![ModelKind::Lightgcn],
        }
    }

    pub(super) fn arms(self) -> Vec<Arm> {
        let tuned = |methods: &[MethodName]| methods.iter().map(|method| method.tuned()).collect();
        let joined = |parts: Vec<Vec<Arm>>| parts.into_iter().flatten().collect();
        match self {
            Self::Table => tuned(MethodName::VARIANTS),
            Self::Timing => tuned(&[Au, Adv, PauPaper, Pau]),
            Self::Requests => tuned(&[Au, Pau]),
            Self::Sweep => joined(vec![
                over("lambda", &[0.3, 0.5, 0.7, 1.0, 1.3, 1.5], |lambda| {
                    PauPaper.with(Params { lambda: Some(lambda), ..NONE })
                }),
                flood_levels(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 9.0, 12.0]),
            ]),
            Self::Ablation => vec![
                Original.tuned(),
                PauPaper.with(Params { lambda: Some(0.0), ..NONE }).named("Rc only"),
                PauPaper.with(Params { flood_level: Some(0.0), ..NONE }).named("Rc - R"),
                PauPaper.tuned().named("flooded"),
                Leace.tuned(),
                Pau.with(Params { rate_weight: Some(0.0), ..NONE }).named("no rate term"),
                Pau.tuned(),
            ],
            Self::Tuning => joined(vec![
                tuned(&[Original]),
                over("epsilon", &[10.0, 50.0, 200.0, 1000.0], |epsilon| {
                    Dp.with(Params { epsilon: Some(epsilon), ..NONE })
                }),
                over("keep", &[1.0, 0.1, 0.01, 0.001], |keep| Arm {
                    treatment: Treatment::Align(Alignment { keep }),
                    ..Au.tuned()
                }),
                over("weight", &[0.1, 0.3, 1.0, 3.0], |weight| Arm {
                    treatment: Treatment::Adversarial { weight },
                    ..Adv.tuned()
                }),
                flood_levels(&[3.0, 6.0, 9.0, 12.0]),
                over("strength", &[0.05, 0.25, 1.0, 4.0], |strength| {
                    Pau.with(Params { strength: Some(strength), ..NONE })
                }),
            ]),
        }
    }

    pub(super) fn charts(self) -> Vec<Chart> {
        let trade_off =
            |name, series, marks| Chart { name, panels: &["model", "attribute"], series, x: ATTACK, y: &[NDCG], marks };
        let sweep = |name, y| Chart {
            name,
            panels: &["model", "setting"],
            series: &["attribute"],
            x: ("value", "value"),
            y,
            marks: Marks::Lines,
        };
        let sequence = |name, y| Chart {
            name,
            panels: &["model"],
            series: &["method"],
            x: ("change", "changes of request"),
            y,
            marks: Marks::Lines,
        };
        match self {
            Self::Table => vec![trade_off("table", &["method"], Marks::Points)],
            Self::Ablation => vec![trade_off("ablation", &["method", "setting"], Marks::Points)],
            Self::Tuning => vec![trade_off("tuning", &["method", "setting"], Marks::Lines)],
            Self::Timing => {
                let x = ("model", "");
                let y = &[("seconds", "seconds on one core")];
                vec![Chart { name: "timing", panels: &["attribute"], series: &["method"], x, y, marks: Marks::Bars }]
            }
            Self::Sweep => vec![sweep("sweep", &[NDCG, ("paper_bacc", "paper's attacker, balanced accuracy"), ATTACK])],
            Self::Requests => vec![sequence("requests", &[NDCG, ("distance", "distance from the original")])],
        }
    }
}
