//! The experiments of "Plug and Play: Enabling Pluggable Attribute Unlearning in Recommender Systems".

mod arms;
mod requests;
mod studies;
mod trial;

use std::path::PathBuf;

use itertools::{Itertools, iproduct};
use serde_json::json;

use super::{Findings, Runner};
use crate::dataset::{AttributeName, Batch, Prepared, Split};
use crate::erasure::is_audit_user;
use crate::error::{Code, Result};
use crate::formats::{Record, Sheet};
use crate::models::ModelKind;
use crate::numeric::Progress;
use arms::Arm;
pub use arms::MethodName;
pub use studies::Study;
use trial::Trial;

/// The paper's attributes. Those that a data set has are used unless others are named.
const USUAL_ATTRIBUTES: [&str; 4] = ["gender", "age", "onehot_feat1", "onehot_feat2"];

/// An empty list means the study's own default.
pub struct Setup {
    pub study: Study,
    pub models: Vec<ModelKind>,
    pub methods: Vec<MethodName>,
    pub attributes: Vec<AttributeName>,
    pub seeds: std::ops::Range<u64>,
    pub out: Option<PathBuf>,
    /// Also write each run's served vectors, with their classes, under `out`.
    pub save_vectors: bool,
}

pub struct Experiment {
    setup: Setup,
    pub data: Prepared,
    split: Split,
}

impl Experiment {
    pub fn new(batch: &Batch, mut setup: Setup) -> Result<Self> {
        let known = |name| batch.labels.keys().find(|known| known.as_str() == name).cloned();
        let usual = USUAL_ATTRIBUTES.into_iter().filter_map(known).collect_vec();
        if setup.attributes.is_empty() {
            setup.attributes = usual.clone();
        }
        if setup.attributes.is_empty() {
            let found = batch.labels.keys().join(", ");
            return Err(Code::UnknownAttribute
                .because(format!("name what to unlearn with --attributes; the data has [{found}]")));
        }
        if setup.models.is_empty() {
            setup.models = setup.study.models();
        }
        setup.attributes = setup.attributes.into_iter().unique().collect();
        setup.models = setup.models.into_iter().unique().collect();
        let data = Prepared::new(batch, &setup.attributes, &usual, |user| !is_audit_user(user))?;
        Ok(Self { split: Split::leave_last_out(&data.histories), data, setup })
    }

    pub fn run(&self, progress: Progress) -> Result<Findings> {
        let Setup { study, models, methods, seeds, out, .. } = &self.setup;
        let mut arms = study.arms();
        if let Some(stray) = methods.iter().find(|&&method| arms.iter().all(|arm| arm.method != method)) {
            let valid = arms.iter().map(|arm| arm.method).unique().join(", ");
            return Err(
                Code::InvalidParameter.because(format!("the study `{study}` has no method `{stray}`, only {valid}"))
            );
        }
        arms.retain(|arm| methods.is_empty() || methods.contains(&arm.method));

        let lengths = self.data.histories.iter().map(|(_, items)| items.len() as u32);
        let items = self.data.histories.iter().flat_map(|(_, items)| items).map(|item| item.0);
        let runner = Runner::new(out.as_deref(), bytemuck::cast_slice(&lengths.chain(items).collect_vec()), progress)?;
        let wanted = iproduct!(models.iter().copied(), seeds.clone()).collect_vec();
        let bases = runner.each("base models", &wanted, |&(kind, seed)| runner.base_model(kind, seed, &self.split))?;
        let runs = match study {
            Study::Requests => {
                let parts = iproduct!(&bases, &arms).collect_vec();
                runner.each("sequences", &parts, |(base, arm)| requests::follow(self, &runner, base, arm))?.concat()
            }
            _ => {
                let parts = iproduct!(&self.setup.attributes, &bases, &arms).collect_vec();
                runner.each("runs", &parts, |&(attribute, base, arm)| {
                    self.measure(&runner, Trial { base, arm, attribute, experiment: self })
                })?
            }
        };
        Ok(Findings { name: study.to_string(), runs: Sheet(runs), charts: study.charts() })
    }

    fn measure(&self, runner: &Runner, trial: Trial) -> Result<Record> {
        let Trial { base, arm: Arm { method, setting, value, treatment }, attribute, .. } = trial;
        let vectors = self.setup.out.as_ref().filter(|_| self.setup.save_vectors);
        let key = (base.kind, base.seed, treatment, self.data.classes[attribute].fingerprint(), vectors);
        let file = vectors.map(|out| trial.vectors_file(out));
        let run = || trial.run(file.as_deref(), &runner.progress);
        // Times can be compared only within one run.
        let afresh = self.setup.study == Study::Timing || file.as_ref().is_some_and(|file| !file.exists());
        let figures = if afresh { runner.keep(&key, run()?)? } else { runner.resume(&key, run)? };
        let mut record = Record::from([
            ("model", json!(base.kind)),
            ("method", json!(method.to_string())),
            ("attribute", json!(attribute)),
        ]);
        if !matches!(self.setup.study, Study::Table | Study::Timing) {
            record.extend([("setting", json!(setting)), ("value", json!(value))]);
        }
        record.insert("held_out", json!(treatment.holds_out_audit_users()));
        record.insert("seed", json!(base.seed));
        record.extend(figures.columns());
        Ok(record)
    }
}
