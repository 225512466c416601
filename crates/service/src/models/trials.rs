//! Fits and audits erasers on files, as a request would in a database.

use std::collections::HashSet;
use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Audit, ItemLabel, Limits};
use recuse_core::dataset::{
    AttributeName, Classes, Dataset, Holdout, ItemId, ItemKey, UserKey, VectorSource, is_audit_user,
};
use recuse_core::erasure::{Eraser, ModuleConfig};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Moments, rounded};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use recuse_erasure::{Auditor, Cohort, Cohorts, Fitted, Fitter, Member};
use recuse_formats::{EraserFolder, EraserOrigin, ModuleOrigin, Source};

use super::assembly::{ImportedItems, ImportedModel, ImportedUsers};
use super::known_ids::KnownIds;

pub struct AuditInput {
    pub attribute: AttributeName,
    pub users: ImportedUsers,
    /// The labels, and with `items`, the interactions.
    pub tables: Source,
    pub items: Option<ImportedItems>,
    pub holdout: Option<Dataset>,
    /// Notes from reading the vector files.
    pub notes: Vec<String>,
}

/// One eraser, and what it does.
pub struct Trial {
    pub config: ModuleConfig,
    pub audit: Audit,
    /// How far the eraser moves the audit users' vectors, as a share of their spread. Measurable without items.
    pub vector_change: f64,
    /// The eraser as an export that covers everyone.
    pub eraser: EraserFolder,
}

impl Trial {
    /// The trial's display name: its method, and its strength if it has one.
    pub fn name(&self) -> String {
        let method = self.config.method;
        self.config
            .params
            .strength
            .map_or_else(|| method.to_string(), |strength| format!("{method} at strength {strength}"))
    }
}

pub struct Trials {
    pub attribute: AttributeName,
    /// One for each configuration.
    pub all: Vec<Trial>,
    /// Notes on how the files' rows were matched or skipped.
    pub notes: Vec<String>,
}

impl AuditInput {
    pub fn run(self, configs: &[ModuleConfig], progress: &Progress) -> Result<Trials> {
        let mut dataset = self.tables.take_in(self.ids()?, progress)?.into_dataset()?;
        dataset.notes.extend(self.notes);
        let histories = dataset.histories();
        let user_keys = dataset.users.iter().enumerate().map(|(row, id)| (id.as_str(), UserKey::at(row)));
        let users = KnownIds::users(user_keys, &histories, HashSet::new());

        let study = Study { attribute: &self.attribute, dataset: &dataset, configs, progress };

        let Some(items) = self.items else {
            let (vectors, ..) = self.users.arrange(&users)?;
            return study.run(&vectors, None);
        };
        let item_keys = dataset.items.iter().enumerate().map(|(row, id)| (id.as_str(), ItemKey::at(row)));
        let known = [&users, &KnownIds::items(item_keys, &histories)];
        let (model, _) =
            ImportedModel { users: self.users, items, holdout: self.holdout }.assemble(known, &histories)?;
        study.run(&model.vectors(&histories), Some(model.ranking(&histories)))
    }

    /// A data set of only the vectors' ids, keyed in sorted order, so that no file's order decides the audit split.
    fn ids(&self) -> Result<Dataset> {
        let mut dataset = Dataset::default();
        self.users.vectors.ids.usual.iter().sorted().try_for_each(|id| dataset.user(id).map(drop))?;
        let items = self.items.iter().flat_map(|items| &items.vectors.ids.usual);
        items.sorted().try_for_each(|id| dataset.item(id).map(drop))?;
        Ok(dataset)
    }
}

struct Study<'a> {
    attribute: &'a AttributeName,
    dataset: &'a Dataset,
    configs: &'a [ModuleConfig],
    progress: &'a Progress,
}

impl Study<'_> {
    fn run(&self, vectors: &dyn VectorSource, ranking: Option<RankingContext>) -> Result<Trials> {
        let Self { attribute, progress, .. } = *self;
        let (classes, matching) = self.classes(vectors)?;
        let no_holdout = Holdout::default();
        let cohorts = &Cohorts::of(vectors, &[&classes], ranking.map_or(&no_holdout, |ranking| ranking.holdout));

        let bar = progress.bar(format!("erasing {attribute}"), self.configs.len());
        let fitter = Fitter { cohort: &cohorts.fit, ranking, progress };
        let auditor = Auditor::new(cohorts, ranking, &[&classes]);
        // One strength is fitted as for a request. Several are to show the trade-off, so each keeps to its own budget.
        let limits = if self.configs.len() == 1 { &[Limits::default()][..] } else { &[] };
        let fit_and_attack = |config| {
            let fitted = fitter.fit(&[Member::Labelled { config, classes: &classes, limits }])?;
            let after = auditor.after(&fitted.eraser, &[0], progress)?;
            bar.inc(1);
            Ok((fitted, after))
        };
        let (attacked, before) = rayon::join(
            || self.configs.par_iter().map(fit_and_attack).collect::<Result<Vec<_>>>(),
            || auditor.before(progress),
        );
        let before = before?;

        let items = self.items();
        let trial = |(config, (fitted, after)): (&ModuleConfig, _)| {
            let Fitted { eraser, chosen, has_spent_on } = fitted;
            let mut folder = EraserFolder::new(EraserOrigin::default(), vectors.dim());
            if !eraser.adds_noise() {
                let module = ModuleOrigin { attribute: attribute.clone(), module_version: None, checksum: None };
                let rule = folder.add_graph(vec![module], &eraser)?;
                folder.cover(None, rule);
            }
            Ok(Trial {
                config: config.clone().with_choice(chosen, has_spent_on),
                audit: auditor.audits(&before, after, &items).remove(0),
                vector_change: vector_change(&cohorts.audit.without_outliers(), &eraser),
                eraser: folder,
            })
        };
        let all = zip(self.configs, attacked?).map(trial).collect::<Result<_>>()?;
        let notes =
            [matching].into_iter().chain(note_on_outliers(vectors)).chain(self.dataset.notes.iter().cloned()).collect();
        Ok(Trials { attribute: attribute.clone(), all, notes })
    }

    fn items(&self) -> Vec<ItemLabel> {
        let label = |(row, id): (usize, &ItemId)| {
            let details = self.dataset.details.get(&ItemKey::at(row)).cloned().unwrap_or_default();
            ItemLabel {
                id: id.as_str().into(),
                title: details.title,
                categories: details.categories.unwrap_or_default(),
            }
        };
        self.dataset.items.iter().enumerate().map(label).collect()
    }

    /// The attribute's classes, and a note on how many labels matched a vector.
    fn classes(&self, vectors: &dyn VectorSource) -> Result<(Classes, String)> {
        let name = self.attribute;
        let column = self.dataset.labels.get(name).ok_or_else(|| {
            let valid = self.dataset.labels.keys().join(", ");
            Code::UnknownAttribute
                .because(format!("the users table has no column `{name}`; its attributes are {valid}"))
        })?;

        let with_vector: HashSet<UserKey> = vectors.users().into_iter().collect();
        let mut labels = column.iter().filter_map(|(&user, label)| Some((user, label.clone()?))).collect_vec();
        let given = labels.len();
        labels.retain(|(user, _)| with_vector.contains(user));
        let matching =
            format!("{} of the {given} labels have the id of one of the {} vectors", labels.len(), with_vector.len());

        match Classes::new(name, &self.dataset.attributes[name], &labels, |user| !is_audit_user(user)) {
            Ok(classes) => Ok((classes, matching)),
            Err(error) => Err(error.code.because(format!("{error} ({matching})"))),
        }
    }
}

fn note_on_outliers(vectors: &dyn VectorSource) -> Option<String> {
    let everyone = Cohort::of(vectors, vectors.users());
    let count = everyone.users.len() - everyone.without_outliers().users.len();
    (count > 0).then(|| {
        format!("{count} vectors are far longer than the rest; the fit leaves them out, and they are erased less well")
    })
}

fn vector_change(cohort: &Cohort, eraser: &Eraser) -> f64 {
    let erased = cohort.through(&eraser.steps);
    let squares = zip(cohort.vectors.values(), erased.values()).map(|(&old, &new)| f64::from(new - old).powi(2));
    let change = (squares.sum::<f64>() / erased.values().len().max(1) as f64).sqrt();
    rounded(change / Moments::of(&cohort.vectors).deviation().max(f64::MIN_POSITIVE))
}
