//! Stores a model that was trained elsewhere, once its ids are matched with ours.

use std::collections::{HashMap, HashSet};

use recuse_core::blob::Blob;
use recuse_core::dataset::{Dataset, Histories, Holdout, ItemKey, Split, UserDigest, UserId, UserKey, UserVectors};
use recuse_core::error::{Code, Error, Result};
use recuse_core::numeric::Matrix;
use recuse_core::ranking::Case;
use recuse_core::training::TrainingReport;
use recuse_formats::Vectors;
use recuse_models::{ItemIndex, Model, ScoreFunction, Script};
use recuse_store::{Actor, Store};
use serde::Serialize;

use super::compute::on_compute_thread;

/// How many unmatched ids a message shows.
const EXAMPLES: usize = 5;

pub struct ImportedModel {
    pub users: Vectors,
    pub items: Vectors,
    pub item_biases: Option<Vectors>,
    /// A TorchScript file's bytes.
    pub script: Option<Vec<u8>>,
    /// Interactions that it was not trained on.
    pub holdout: Option<Dataset>,
}

/// Its JSON form is part of what `import-model --json` prints.
#[derive(Serialize)]
pub struct Matches {
    pub users: Match,
    pub items: Match,
    /// Rows of the holdout whose user or item has no vector.
    pub unusable_holdout_rows: usize,
}

#[derive(Serialize)]
pub struct Match {
    pub matched: usize,
    /// Ids in the file that the database lacks, or that were deleted. Their vectors are left out.
    pub unmatched: usize,
    /// The first few, but none that was deleted.
    pub unmatched_examples: Vec<String>,
    /// Ids with interactions that the file lacks.
    pub missing: usize,
}

/// One side of the database.
struct Known {
    what: &'static str,
    rows: HashMap<String, usize>,
    /// For each row, whether it has any interaction.
    used: Vec<bool>,
    deleted: HashSet<UserDigest>,
}

impl Known {
    fn is_deleted(&self, id: &str) -> bool {
        !self.deleted.is_empty() && id.parse().is_ok_and(|id: UserId| self.deleted.contains(&id.digest()))
    }

    /// Returns the vectors by key, and which keys were given one.
    fn arrange(&self, vectors: &Vectors) -> Result<(Matrix, Vec<bool>, Match)> {
        let mut matrix = Matrix::zeros(self.used.len(), vectors.matrix.dim());
        let mut given = vec![false; self.used.len()];
        let mut strangers = Vec::new();
        let mut matched = 0;
        for (id, vector) in vectors.ids.iter().zip(vectors.matrix.iter()).filter(|(id, _)| !self.is_deleted(id)) {
            match self.rows.get(id) {
                Some(&row) => {
                    matrix.row_mut(row).copy_from_slice(vector);
                    given[row] = true;
                    matched += 1;
                }
                None => strangers.push(id),
            }
        }
        let used = self.used.iter().filter(|&&used| used).count();
        let what = self.what;
        let missing = self.used.iter().zip(&given).filter(|&(&used, &given)| used && !given).count();
        let unmatched_examples: Vec<String> = strangers.iter().take(EXAMPLES).map(|&id| id.clone()).collect();
        if matched < strangers.len().max(1) || 2 * missing > used {
            return Err(Code::InvalidFile.because(format!(
                "the {what} ids overlap by under 50%: {matched} of the file's {} are in the database, and {} of the \
                 database's {used} are in the file. Unknown ids in the file: {unmatched_examples:?}. Ids must be spelt \
                 exactly as in the imported interactions",
                vectors.ids.len(),
                used - missing,
            )));
        }
        Ok((matrix, given, Match { matched, unmatched: vectors.ids.len() - matched, unmatched_examples, missing }))
    }
}

/// Returns the new version, which is not served yet.
pub async fn import(store: &Store, actor: &Actor, imported: ImportedModel) -> Result<(i64, Matches)> {
    let mut read = store.read().await?;
    let histories = read.histories().await?;
    if histories.interactions() == 0 {
        return Err(Code::TooFewInteractions.because("the database has no interactions; run `recuse import` first"));
    }
    let users = Known {
        what: "user",
        rows: read.user_keys().await?.into_iter().map(|(id, (key, _))| (id.as_str().into(), key.row())).collect(),
        used: histories.iter().map(|(_, items)| !items.is_empty()).collect(),
        deleted: read.deletions_since(0).await?.into_iter().map(|deletion| deletion.digest).collect(),
    };
    let items = Known {
        what: "item",
        rows: read
            .items_since(0)
            .await?
            .into_iter()
            .map(|item| (item.item_id.as_str().into(), item.key.row()))
            .collect(),
        used: histories.item_counts().into_iter().map(|count| count > 0).collect(),
        deleted: HashSet::new(),
    };
    drop(read);
    let (report, blob, matches) = on_compute_thread(move || assemble(imported, [&users, &items], &histories)).await?;
    let mut write = store.write(actor).await?;
    let version = write.add_model(None, &report, &blob).await?;
    write.commit().await?;
    Ok((version, matches))
}

fn assemble(
    imported: ImportedModel,
    [users, items]: [&Known; 2],
    histories: &Histories,
) -> Result<(TrainingReport, Blob, Matches)> {
    let (user_vectors, given, user_match) = users.arrange(&imported.users)?;
    let (item_vectors, item_given, item_match) = items.arrange(&imported.items)?;
    let refused = |error: Error| Error { code: Code::InvalidFile, ..error };
    let score_function = match (imported.script, &imported.item_biases) {
        (Some(bytes), _) => {
            let script = Script::load(bytes, &item_vectors).map_err(refused)?;
            script.check(imported.users.matrix.row(0), &item_vectors).map_err(refused)?;
            ScoreFunction::Script(script)
        }
        _ if user_vectors.dim() != item_vectors.dim() => {
            let dims =
                format!("user vectors have {} values and item vectors {}", user_vectors.dim(), item_vectors.dim());
            return Err(Code::InvalidFile.because(format!("{dims}; a dot product needs the same number")));
        }
        (None, Some(biases)) => match items.arrange(biases)? {
            (biases, biased, _) if biased == item_given => ScoreFunction::Biased(biases.into_values()),
            _ => return Err(Code::InvalidFile.because("the item biases and the item vectors are for different items")),
        },
        (None, None) => ScoreFunction::Dot,
    };
    let item_index = ItemIndex::new(item_vectors, score_function);

    let holdout = match &imported.holdout {
        None => Holdout::new(Split::leave_last_out(histories).holdout().pairs(), true),
        Some(dataset) => {
            let pairs = dataset.interactions.iter().filter(|one| one.liked).filter_map(|one| {
                let user = *users.rows.get(dataset.users[one.user.row()].as_str())?;
                let item = *items.rows.get(dataset.items[one.item.row()].as_str())?;
                (given[user] && item_given[item]).then(|| (UserKey::at(user), ItemKey::at(item)))
            });
            Holdout::new(pairs, false)
        }
    };
    let usable = holdout.pairs().count();
    if imported.holdout.is_some() && usable == 0 {
        return Err(Code::InvalidFile.because("no row of the holdout has both a user and an item with a vector"));
    }
    let unusable_holdout_rows =
        imported.holdout.map_or(0, |dataset| dataset.interactions.len() - dataset.rated_too_low - usable);

    let model = Model::new(UserVectors::new(user_vectors), item_index, holdout);
    // A zero that the file spells out says that there is nothing to know about this user.
    let zeroed = (0..given.len()).map(UserKey::at).filter(|&user| given[user.row()] && model.users.get(user).is_none());
    let zeroed: Vec<UserKey> = zeroed.collect();
    if zeroed.len() == user_match.matched || !(0..item_given.len()).any(|row| model.items.knows(ItemKey::at(row))) {
        return Err(Code::InvalidFile.because("the user vectors or the item vectors are all zero"));
    }
    // Its maker knew these items, and gave them no vector.
    let left_out = (0..item_given.len()).filter(|&row| item_given[row] || items.used[row]).map(ItemKey::at);
    let barred_items = left_out.filter(|&item| !model.items.knows(item)).collect();
    let model = Model { barred_items, ..model.with_encoder(histories, &zeroed) };
    let report = model.test(histories, &Case::all_of(&model.holdout, histories));
    let blob = Blob::encode(&model.save());
    Model::load(blob.decode()?).map_err(refused)?;
    Ok((report, blob, Matches { users: user_match, items: item_match, unusable_holdout_rows }))
}
