//! One run: a method, on one base model, for one attribute.

use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Unlearning;
use super::arms::{Arm, Treatment};
use crate::audit::{paper_attack, strongest_attacks};
use crate::dataset::AttributeName;
use crate::erasure::{Base, Cohorts, Eraser, Guard, Recipe, Stack};
use crate::error::{Code, Result};
use crate::experiments::runner::BaseModel;
use crate::formats::write_whole;
use crate::models::{self, Extras, Model, Opposition};
use crate::numeric::{Matrix, Progress};
use crate::ranking::{self, Accuracy, Case};

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub experiment: &'a Unlearning,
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

impl Unlearning {
    pub(super) fn accuracy(&self, model: &Model, stack: &Stack) -> Result<Accuracy> {
        ranking::test(model, stack, &Case::last_of(&self.split))
            .ok_or_else(|| Code::TooFewInteractions.because("no user has a test item"))
    }

    /// Fitted as the service fits it, but never shown a withheld item, and with all its randomness from the run's seed.
    pub(super) fn eraser(
        &self,
        base: &BaseModel,
        recipe: &Recipe,
        attribute: &AttributeName,
        progress: &Progress,
    ) -> Result<Eraser> {
        let (classes, on) = (&self.data.classes[attribute], Base { model: &base.model, histories: &self.split.train });
        Eraser::fit_seeded(recipe, base.seed as u32, on, &Cohorts::of(&base.model, &[classes]).fit, classes, progress)
    }
}

impl Trial<'_> {
    pub fn run(self, vectors_file: Option<&Path>, progress: &Progress) -> Result<Figures> {
        let (split, classes) = (&self.experiment.split, &self.experiment.data.classes[self.attribute]);
        let (original, start) = (&self.base.model, Instant::now());
        let (changed, stack) = match &self.arm.treatment {
            Treatment::Nothing => (None, Stack::default()),
            Treatment::Module(recipe) => {
                let eraser = self.experiment.eraser(self.base, recipe, self.attribute, progress)?;
                let guard = Guard::fit(&Cohorts::of(original, &[classes]).fit, &[(&eraser, classes)]);
                (None, Stack::new(vec![eraser.into()], guard))
            }
            Treatment::Align(alignment) => {
                (Some(alignment.apply(original, classes, self.base.seed, progress)?), Stack::default())
            }
            &Treatment::Adversarial { weight } => {
                let opposition = Opposition { classes, weight };
                (
                    Some(
                        models::train(
                            self.base.kind,
                            split,
                            self.base.seed,
                            Extras { opposition: Some(opposition), last_pass: None },
                            progress,
                        )?
                        .model,
                    ),
                    Stack::default(),
                )
            }
        };
        let seconds =
            if let Treatment::Nothing = self.arm.treatment { self.base.seconds } else { start.elapsed().as_secs_f64() };

        let model = changed.as_ref().unwrap_or(original);
        let labelled = model
            .users()
            .filter_map(|(user, vector)| Some((stack.apply(user, vector).into_vector(), classes.of(user)?)));
        let (served, truth): (Vec<_>, Vec<_>) = labelled.unzip();
        let served = Matrix::from_rows(model.width(), served);
        if let Some(path) = vectors_file {
            let line = |(class, vector): (&usize, &[f32])| format!("{class},{}\n", vector.iter().format(","));
            write_whole(path, truth.iter().zip(served.iter()).map(line).collect::<String>().as_bytes())?;
        }
        let paper = paper_attack(&served, &truth, classes.count(), self.base.seed);
        let base = Base { model, histories: &split.train };
        let [attack_auc, list_auc] =
            strongest_attacks(base, &Cohorts::of(model, &[classes]), classes, &stack, None, progress)?;
        let accuracy = self.experiment.accuracy(model, &stack)?;
        Ok(Figures {
            accuracy,
            paper_bacc: paper.balanced_accuracy,
            paper_f1: paper.micro_f1,
            attack_auc,
            list_auc,
            seconds,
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
