//! One run: a method, on one base model, for one attribute.

use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;
use recuse_core::audit::Channel;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::Eraser;
use recuse_core::error::Result;
use recuse_core::numeric::Matrix;
use recuse_core::progress::Progress;
use recuse_core::ranking::Accuracy;
use recuse_erasure::{Auditor, Cohorts, paper_attack};
use recuse_formats::write_atomically;
use recuse_models::{AdversaryConfig, Model, TrainingOptions};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::arms::{Arm, Treatment};
use super::testbed::Testbed;
use crate::runner::{BaseModel, train_table};

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub testbed: &'a Testbed,
    pub base: &'a BaseModel,
    pub arm: &'a Arm,
    pub attribute: &'a AttributeName,
}

#[derive(Serialize, Deserialize)]
pub struct Figures {
    accuracy: Accuracy,
    paper_bacc: f64,
    paper_f1: f64,
    attack_auc: Option<f64>,
    list_auc: Option<f64>,
    /// For `original`, the model's own training.
    seconds: f64,
}

impl Figures {
    pub fn columns(&self) -> [(&'static str, Value); 9] {
        [
            ("hr_at_5", json!(self.accuracy.hr_at_5)),
            ("ndcg_at_5", json!(self.accuracy.ndcg_at_5)),
            ("hr_at_10", json!(self.accuracy.hr_at_10)),
            ("ndcg_at_10", json!(self.accuracy.ndcg_at_10)),
            ("paper_bacc", json!(self.paper_bacc)),
            ("paper_f1", json!(self.paper_f1)),
            ("attack_auc", json!(self.attack_auc)),
            ("list_auc", json!(self.list_auc)),
            ("seconds", json!(self.seconds)),
        ]
    }
}

impl Trial<'_> {
    pub fn run(self, vectors_file: Option<&Path>, progress: &Progress) -> Result<Figures> {
        let classes = &self.testbed.data.classes[self.attribute];
        let start = Instant::now();
        let (changed, eraser) = self.treat(classes, progress)?;
        let seconds =
            if let Treatment::Nothing = self.arm.treatment { self.base.seconds } else { start.elapsed().as_secs_f64() };

        let model = changed.as_ref().unwrap_or(&self.base.model);
        let served = eraser.as_ref().map_or_else(|| model.users.clone(), |eraser| eraser.apply_to_all(&model.users));
        let labelled = served.iter().filter_map(|(user, vector)| Some((vector, classes.of(user)?)));
        let (vectors, truth): (Vec<_>, Vec<_>) = labelled.unzip();
        let vectors = Matrix::from_rows(model.dim(), vectors);
        if let Some(path) = vectors_file {
            let line = |(class, vector): (&usize, &[f32])| format!("{class},{}\n", vector.iter().format(","));
            write_atomically(path, truth.iter().zip(vectors.iter()).map(line).collect::<String>().as_bytes())?;
        }

        let paper = paper_attack(&vectors, &truth, classes.count(), self.base.seed);
        let cohorts = &Cohorts::of(&model.users, &[classes], &model.holdout);
        let auditor = Auditor::new(cohorts, Some(model.ranking(&self.testbed.split.train)), &[classes]);
        let [attack_auc, list_auc] =
            auditor.strongest_attacks([Channel::Vectors, Channel::Lists], eraser.as_ref(), None, progress)?;
        let accuracy = self.testbed.accuracy(&served, model)?;
        Ok(Figures {
            accuracy,
            paper_bacc: paper.balanced_accuracy,
            paper_f1: paper.micro_f1,
            attack_auc,
            list_auc,
            seconds,
        })
    }

    /// A method gives another model, or an eraser for the same one.
    fn treat(self, classes: &Classes, progress: &Progress) -> Result<(Option<Model>, Option<Eraser>)> {
        let BaseModel { kind, seed, model, .. } = self.base;
        Ok(match &self.arm.treatment {
            Treatment::Nothing => (None, None),
            Treatment::Module(config) => {
                (None, Some(self.testbed.eraser(self.base, config, &[self.attribute], progress)?))
            }
            Treatment::Align(alignment) => {
                let users = alignment.apply(&model.users, classes, *seed, progress)?;
                (Some(Model { users, ..model.clone() }), None)
            }
            &Treatment::Adversarial { weight } => {
                let options = TrainingOptions { adversary: Some(AdversaryConfig { classes, weight }), last_pass: None };
                (Some(train_table(*kind, *seed, &self.testbed.split, options, progress)?.model), None)
            }
        })
    }

    /// Each line of that file is a class's number, then a vector.
    pub fn vectors_file(self, out: &Path) -> PathBuf {
        let Arm { method, setting, value, .. } = self.arm;
        let value = value.map(|value| value.to_string()).unwrap_or_default();
        let name = format!("{}_{method}{setting}{value}_{}_{}", self.base.kind, self.attribute, self.base.seed);
        let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"_-.".contains(letter), "-");
        out.join("vectors").join(format!("{name}.csv"))
    }
}
