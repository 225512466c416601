//! The experiments of "Plug and Play: Enabling Pluggable Attribute Unlearning in Recommender Systems".
//!
//! `studies` says which `arms` to compare on a `testbed`, and each comparison is a `trial`. `requests` times the methods.

mod arms;
mod requests;
mod studies;
mod testbed;
mod trial;

use self::arms::Arm;
use self::trial::Trial;
use itertools::{Itertools, iproduct};
use recuse_core::dataset::{AttributeName, Dataset, Histories, Split, is_audit_user};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use serde_json::json;
use testbed::Testbed;

use crate::experiment::{Common, Experiment, Findings};
use crate::preprocessing::{Preprocessed, Preprocessing};
use crate::runner::Runner;
use crate::sheet::{Record, Sheet};

pub use arms::MethodName;
pub use studies::Study;

/// The paper's 5-core filter.
const CORE: usize = 5;
/// The paper's attributes. Those that a data set has are used unless others are named.
const USUAL_ATTRIBUTES: [&str; 4] = ["gender", "age", "onehot_feat1", "onehot_feat2"];

/// An empty list means the study's own default.
pub struct Setup {
    pub study: Study,
    pub common: Common,
    pub methods: Vec<MethodName>,
    pub attributes: Vec<AttributeName>,

    /// Also write each run's served vectors, with their classes, under `out`.
    pub save_vectors: bool,
}

pub struct Unlearning {
    setup: Setup,
    testbed: Testbed,
}

impl Unlearning {
    pub fn new(dataset: &Dataset, mut setup: Setup) -> Result<Self> {
        let known = |name| dataset.labels.keys().find(|known| known.as_str() == name).cloned();
        let usual = USUAL_ATTRIBUTES.into_iter().filter_map(known).collect_vec();
        if setup.attributes.is_empty() {
            setup.attributes = usual.clone();
        }
        if setup.attributes.is_empty() {
            let found = dataset.labels.keys().join(", ");
            return Err(Code::UnknownAttribute
                .because(format!("name what to unlearn with --attributes; the data has [{found}]")));
        }
        if setup.common.models.is_empty() {
            setup.common.models = setup.study.models();
        }
        setup.attributes = setup.attributes.into_iter().unique().collect();
        // With the usual attributes too, so that runs on different attributes have the same users.
        let attributes = &setup.attributes;
        let required = &[&setup.attributes[..], &usual].concat();
        let data = Preprocessed::new(
            dataset,
            Preprocessing { attributes, required, core: CORE, counts: |user| !is_audit_user(user) },
        )?;
        let split = Split::leave_last_out(&data.histories);
        Ok(Self { setup, testbed: Testbed { data, split } })
    }

    fn measure(&self, runner: &Runner, trial: Trial) -> Result<Record> {
        let Trial { base, arm: Arm { method, setting, value, treatment }, attribute, .. } = trial;
        let vectors = self.setup.common.out.as_ref().filter(|_| self.setup.save_vectors);
        let key = (base.kind, base.seed, treatment, self.testbed.data.classes[attribute].fingerprint(), vectors);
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

impl Experiment for Unlearning {
    fn histories(&self) -> &Histories {
        &self.testbed.data.histories
    }

    fn run(&self, progress: Progress) -> Result<Vec<Findings>> {
        let Setup { study, methods, common: Common { models, seeds, out }, .. } = &self.setup;
        let mut arms = study.arms();
        if let Some(stray) = methods.iter().find(|&&method| arms.iter().all(|arm| arm.method != method)) {
            let valid = arms.iter().map(|arm| arm.method).unique().join(", ");
            return Err(
                Code::InvalidParameter.because(format!("the study `{study}` has no method `{stray}`, only {valid}"))
            );
        }
        arms.retain(|arm| methods.is_empty() || methods.contains(&arm.method));

        let runner = Runner::new(out.as_deref(), &self.testbed.data.histories, progress)?;
        let wanted = iproduct!(models.iter().copied(), seeds.clone()).collect_vec();
        let bases = runner.each("base models", &wanted, |&(kind, seed)| {
            runner.base_model("leave last out", kind, seed, &self.testbed.split)
        })?;
        let runs = match study {
            Study::Requests => {
                let parts = iproduct!(&bases, &arms).collect_vec();
                runner
                    .each("sequences", &parts, |(base, arm)| {
                        requests::follow(&self.testbed, &self.setup.attributes, &runner, base, arm)
                    })?
                    .concat()
            }
            _ => {
                let parts = iproduct!(&self.setup.attributes, &bases, &arms).collect_vec();
                runner.each("runs", &parts, |&(attribute, base, arm)| {
                    self.measure(&runner, Trial { base, arm, attribute, testbed: &self.testbed })
                })?
            }
        };
        Ok(vec![Findings { name: study.to_string(), runs: Sheet(runs), charts: study.charts() }])
    }
}
