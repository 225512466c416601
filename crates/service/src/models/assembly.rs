//! From the files of a model to a `Model`.

use itertools::Itertools;
use recuse_core::dataset::{
    Dataset, Histories, Holdout, ItemKey, SampledVectors, Split, UserKey, UserSamples, UserVectors,
};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::is_nonzero;
use recuse_formats::{Ids, Vectors};
use recuse_models::{ItemIndex, Model, ScoreFunction, Script, Support};
use serde::Serialize;

use super::known_ids::{Arranged, KnownIds, Match};

pub struct ImportedModel {
    pub users: ImportedUsers,
    pub items: ImportedItems,
    /// Interactions that the model was not trained on.
    pub holdout: Option<Dataset>,
}

pub struct ImportedUsers {
    pub vectors: Vectors,
    /// More vectors of the same users, in which an id may repeat.
    pub samples: Vec<Vectors>,
}

pub struct ImportedItems {
    pub vectors: Vectors,
    pub biases: Option<Vectors>,
    /// A TorchScript file's bytes.
    pub script: Option<Vec<u8>>,
}

/// How a model's files matched the known ids. `import-model --json` prints this.
#[derive(Serialize)]
pub struct Matches {
    pub users: Match,
    pub items: Match,
    /// How many samples belong to a user with a vector.
    pub samples: usize,
    /// Rows of the holdout whose user or item has no vector.
    pub unusable_holdout_rows: usize,
}

/// Recodes a load error as `InvalidFile`: the fault is in the caller's file, not in stored weights.
fn refused(error: Error) -> Error {
    Error { code: Code::InvalidFile, ..error }
}

impl ImportedUsers {
    /// Orders the vectors and samples by user key. Also returns which keys have a vector, and how the ids matched.
    pub(super) fn arrange(&self, known: &KnownIds) -> Result<(SampledVectors, Vec<bool>, Match)> {
        let Arranged { matrix, given, ids } = known.arrange(&self.vectors)?;
        let present = UserVectors::new(matrix);
        if present.keys().next().is_none() {
            return Err(Code::InvalidFile.because("the user vectors are all zero"));
        }
        let samples = self.samples_of(&present, known)?;
        Ok((SampledVectors { present, samples }, given, ids))
    }

    fn samples_of(&self, present: &UserVectors, known: &KnownIds) -> Result<Option<UserSamples>> {
        let mut usable = Vec::new();
        for Vectors { ids: Ids { usual: ids, .. }, matrix } in &self.samples {
            if matrix.dim() != present.dim() {
                let dims = format!("the samples have {} values and the user vectors {}", matrix.dim(), present.dim());
                return Err(Code::InvalidFile.because(dims));
            }
            let keyed = ids.iter().zip(matrix.iter()).filter_map(|(id, row)| Some((UserKey::at(known.row(id)?), row)));
            let matched = keyed.filter(|&(user, row)| present.get(user).is_some() && is_nonzero(row)).collect_vec();
            if matched.is_empty() {
                let detail = format!("no sample is of a user who has a vector; the first id is {:?}", ids[0]);
                return Err(Code::InvalidFile.because(detail));
            }
            usable.extend(matched);
        }
        Ok(UserSamples::new(present.dim(), usable))
    }
}

impl ImportedItems {
    /// Picks the script, biased or dot-product scorer, and checks it against `user`, which is any user's vector.
    fn score_function(self, arranged: &Arranged, known: &KnownIds, user: &[f32]) -> Result<ScoreFunction> {
        let dim = arranged.matrix.dim();
        match (self.script, self.biases) {
            (Some(bytes), _) => {
                let script = Script::load(bytes, &arranged.matrix).map_err(refused)?;
                script.check(user, &arranged.matrix).map_err(refused)?;
                Ok(ScoreFunction::Script(script))
            }
            _ if user.len() != dim => Err(Code::InvalidFile.because(format!(
                "user vectors have {} values and item vectors {dim}; a dot product needs the same number",
                user.len()
            ))),
            (None, Some(biases)) => match known.arrange(&biases)? {
                biases if biases.given == arranged.given => Ok(ScoreFunction::Biased(biases.matrix.into_values())),
                _ => Err(Code::InvalidFile.because("the item biases and the item vectors are for different items")),
            },
            (None, None) => Ok(ScoreFunction::Dot),
        }
    }
}

impl ImportedModel {
    pub fn assemble(self, [users, items]: [&KnownIds; 2], histories: &Histories) -> Result<(Model, Matches)> {
        let (SampledVectors { present, samples }, given, user_ids) = self.users.arrange(users)?;
        let arranged = items.arrange(&self.items.vectors)?;
        let score_function = self.items.score_function(&arranged, items, self.users.vectors.matrix.row(0))?;

        let (holdout, unusable_holdout_rows) = match &self.holdout {
            Some(dataset) => holdout_of(dataset, [(users, &given), (items, &arranged.given)])?,
            None => (Holdout::new(Split::leave_last_out(histories).holdout().pairs(), true), 0),
        };
        let index = ItemIndex::new(arranged.matrix, score_function);
        let item_keys = || (0..arranged.given.len()).map(ItemKey::at);
        if !item_keys().any(|item| index.knows(item)) {
            return Err(Code::InvalidFile.because("the item vectors are all zero"));
        }

        // An explicit zero vector means that nothing is known about the user.
        let zeroed = (0..given.len()).map(UserKey::at).filter(|&user| given[user.row()] && present.get(user).is_none());
        let zeroed = zeroed.collect_vec();
        // Bar the items that the model's maker knew and gave no vector.
        let was_known = |item: ItemKey| arranged.given[item.row()] || items.used[item.row()];
        let barred_items = item_keys().filter(|&item| was_known(item) && !index.knows(item)).collect();

        let sample_count = samples.as_ref().map_or(0, UserSamples::count);
        let support = Some(Support::default());
        let model = Model { barred_items, samples, support, ..Model::new(present, index, holdout) };
        let model = model.with_encoder(histories, &zeroed);
        Ok((model, Matches { users: user_ids, items: arranged.ids, samples: sample_count, unusable_holdout_rows }))
    }
}

/// Builds the holdout from the positives whose user and item both have a vector. Also counts the other positives.
fn holdout_of(dataset: &Dataset, [users, items]: [(&KnownIds, &[bool]); 2]) -> Result<(Holdout, usize)> {
    let row = |(known, given): (&KnownIds, &[bool]), id: &str| known.row(id).filter(|&row| given[row]);
    let positives = || dataset.interactions.iter().filter(|one| one.liked);
    let pairs = positives().filter_map(|one| {
        let user = row(users, dataset.users[one.user.row()].as_str())?;
        let item = row(items, dataset.items[one.item.row()].as_str())?;
        Some((UserKey::at(user), ItemKey::at(item)))
    });

    let holdout = Holdout::new(pairs, false);
    match holdout.pairs().count() {
        0 => Err(Code::InvalidFile.because("no row of the holdout has both a user and an item with a vector")),
        usable => Ok((holdout, positives().count() - usable)),
    }
}
