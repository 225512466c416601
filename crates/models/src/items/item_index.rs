//! The item vectors, and how a user's vector is scored against them.

use std::sync::OnceLock;

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::index::{Biases, ExactIndex};
use recuse_core::numeric::{Matrix, Weights, add_scaled, dot, is_nonzero};
use recuse_core::ranking::{Scorer, TopK};

use super::head::Head;
use super::script::Script;

/// Rough speeds, which only decide on which thread a list is scored.
const INDEXED_VALUES_PER_NS: usize = 32;
const NCF_VALUES_PER_NS: usize = 2;

#[derive(Debug, PartialEq)]
pub enum ScoreFunction {
    Dot,
    /// The dot product plus a number for each item.
    Biased(Vec<f32>),
    Ncf(Box<Head>),
    Script(Script),
}

pub struct ItemIndex {
    items: Matrix,
    score_function: ScoreFunction,
    /// An item with nothing but zeros is one that the model does not know.
    known: Vec<bool>,
    index: OnceLock<ExactIndex>,
    mean_item: OnceLock<(Vec<f32>, f32)>,
}

/// Other scores for one [`ItemIndex`]: its own less their mean, times a weight, plus a boost for each item.
pub struct Blend {
    weight: f32,
    /// By row: the boost, plus the item's weighted bias.
    offsets: Vec<f32>,
    /// The same for the exact index, if there is one.
    biases: Option<Biases>,
}

impl ItemIndex {
    pub fn new(items: Matrix, score_function: ScoreFunction) -> Self {
        let has_bias = |row: usize| matches!(&score_function, ScoreFunction::Biased(biases) if biases[row] != 0.0);
        let known = items.iter().enumerate().map(|(row, vector)| is_nonzero(vector) || has_bias(row)).collect();
        Self { items, score_function, known, index: OnceLock::new(), mean_item: OnceLock::new() }
    }

    /// Clears the items whose count is 0.
    pub(crate) fn among(mut self, counts: &[u32]) -> Self {
        for row in (0..counts.len()).filter(|&row| counts[row] == 0) {
            self.items.row_mut(row).fill(0.0);
            if let ScoreFunction::Biased(biases) = &mut self.score_function {
                biases[row] = 0.0;
            }
        }
        if let ScoreFunction::Ncf(head) = &mut self.score_function {
            **head = head.with_items(&self.items);
        }
        Self::new(self.items, self.score_function)
    }

    /// Other items, scored in the same way. `biases` count only if these items have some.
    pub fn with_items(&self, items: Matrix, biases: Vec<f32>) -> Result<Self> {
        let score_function = match &self.score_function {
            ScoreFunction::Dot => ScoreFunction::Dot,
            ScoreFunction::Biased(_) => ScoreFunction::Biased(biases),
            ScoreFunction::Ncf(head) => ScoreFunction::Ncf(head.with_items(&items).into()),
            ScoreFunction::Script(script) => ScoreFunction::Script(Script::load(script.bytes().to_vec(), &items)?),
        };
        Ok(Self::new(items, score_function))
    }

    /// Every item's score, known or not.
    fn scores(&self, vector: &[f32]) -> Vec<f32> {
        match &self.score_function {
            ScoreFunction::Ncf(head) => head.scores(vector),
            ScoreFunction::Script(script) => script.scores(vector),
            ScoreFunction::Dot | ScoreFunction::Biased(_) => {
                (0..self.items.rows()).map(|row| self.product(vector, ItemKey::at(row))).collect()
            }
        }
    }

    fn product(&self, vector: &[f32], item: ItemKey) -> f32 {
        dot(vector, self.items.row(item.row())) + self.bias(item)
    }

    /// 0 where there is none.
    pub fn bias(&self, item: ItemKey) -> f32 {
        self.biases().and_then(|biases| biases.get(item.row())).copied().unwrap_or(0.0)
    }

    pub fn score_function(&self) -> &ScoreFunction {
        &self.score_function
    }

    pub fn knows(&self, item: ItemKey) -> bool {
        self.known.get(item.row()).is_some_and(|&known| known)
    }

    pub fn known_items(&self) -> impl Iterator<Item = ItemKey> {
        (0..self.known.len()).filter(|&row| self.known[row]).map(ItemKey::at)
    }

    /// The mean vector and bias of the known items.
    pub fn mean_item(&self) -> &(Vec<f32>, f32) {
        self.mean_item.get_or_init(|| {
            let share = (self.known_items().count() as f32).recip();
            let mut mean = (vec![0.0; self.items.dim()], 0.0);
            for item in self.known_items() {
                add_scaled(&mut mean.0, share, self.items.row(item.row()));
                mean.1 += share * self.bias(item);
            }
            mean
        })
    }

    /// Over the known items.
    pub fn mean_score(&self, vector: &[f32]) -> f32 {
        match self.score_function {
            ScoreFunction::Dot | ScoreFunction::Biased(_) => dot(vector, &self.mean_item().0) + self.mean_item().1,
            ScoreFunction::Ncf(_) | ScoreFunction::Script(_) => self.mean_of(&self.scores(vector)),
        }
    }

    fn mean_of(&self, scores: &[f32]) -> f32 {
        self.known_items().map(|item| scores[item.row()]).sum::<f32>() / self.known_items().count() as f32
    }

    /// `boost` gives that of a row.
    pub fn blend(&self, weight: f32, boost: impl Fn(ItemKey) -> f32) -> Blend {
        let offsets: Vec<f32> =
            (0..self.items.rows()).map(ItemKey::at).map(|row| boost(row) + weight * self.bias(row)).collect();
        Blend { weight, biases: self.index().map(|index| index.biases(|row| offsets[row.row()])), offsets }
    }

    /// [`Self::search_as`] by the scores of a blend that this index has made. They are centred on the mean of `trained`.
    pub fn search_blended(
        &self,
        blend: &Blend,
        trained: &Self,
        vectors: &[&[f32]],
        tops: &mut [TopK],
        key_of: impl Fn(ItemKey) -> ItemKey,
    ) {
        let Blend { weight, offsets, biases } = blend;
        let Some(index) = self.index() else {
            for (vector, top) in vectors.iter().zip(tops) {
                let scores = self.scores(vector);
                let mean = if std::ptr::eq(self, trained) { self.mean_of(&scores) } else { trained.mean_score(vector) };
                let blended = |row: ItemKey| weight * (scores[row.row()] - mean) + offsets[row.row()];
                self.known_items().for_each(|row| top.push(key_of(row), blended(row)));
            }
            return;
        };

        let weighted = |vector: &&[f32]| {
            (vector.iter().map(|value| weight * value).collect(), -weight * trained.mean_score(vector))
        };
        let queries: Vec<(Vec<f32>, f32)> = vectors.iter().map(weighted).collect();
        let exact = |position: usize, row: ItemKey| {
            let (vector, shift) = &queries[position];
            dot(vector, self.items.row(row.row())) + offsets[row.row()] + shift
        };
        index.search(queries.iter().map(|(vector, shift)| (&vector[..], *shift)), biases.as_ref(), tops, key_of, exact);
    }

    fn biases(&self) -> Option<&[f32]> {
        match &self.score_function {
            ScoreFunction::Biased(biases) => Some(biases),
            _ => None,
        }
    }

    /// Built when it is first needed; `None` where the score is no dot product.
    pub(crate) fn index(&self) -> Option<&ExactIndex> {
        let build = || ExactIndex::new(&self.items, self.biases(), &self.known);
        matches!(self.score_function, ScoreFunction::Dot | ScoreFunction::Biased(_))
            .then(|| self.index.get_or_init(build))
    }

    /// [`Scorer::search`] for rows that stand for other items than those of their numbers.
    pub fn search_as(&self, vectors: &[&[f32]], tops: &mut [TopK], key_of: impl Fn(ItemKey) -> ItemKey) {
        if let Some(index) = self.index() {
            let exact = |position: usize, row| self.product(vectors[position], row);
            return index.search(vectors.iter().map(|&vector| (vector, 0.0)), None, tops, key_of, exact);
        }
        for (vector, top) in vectors.iter().zip(tops) {
            let known = self.scores(vector).into_iter().enumerate().filter(|&(row, _)| self.known[row]);
            known.for_each(|(row, score)| top.push(key_of(ItemKey::at(row)), score));
        }
    }

    /// Roughly what one user's list costs, in nanoseconds.
    pub fn cost_ns(&self) -> usize {
        match self.score_function {
            ScoreFunction::Dot | ScoreFunction::Biased(_) => self.items.values().len() / INDEXED_VALUES_PER_NS,
            ScoreFunction::Ncf(_) => self.items.values().len() / NCF_VALUES_PER_NS,
            ScoreFunction::Script(_) => usize::MAX,
        }
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put("items", self.items.clone());
        match &self.score_function {
            ScoreFunction::Dot => {}
            ScoreFunction::Biased(biases) => weights.put("biases", Matrix::new(biases.len(), 1, biases.clone())),
            ScoreFunction::Ncf(head) => head.save(weights),
            ScoreFunction::Script(script) => weights.put_bytes("script", script.bytes().to_vec()),
        }
    }

    /// `dim` is that of the user vectors.
    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let items = weights.take("items", None, (!weights.has("script")).then_some(dim))?;
        let score_function = if weights.has("script") {
            ScoreFunction::Script(Script::load(weights.take_bytes("script")?, &items)?)
        } else if weights.has("biases") {
            ScoreFunction::Biased(weights.take("biases", Some(items.rows()), Some(1))?.into_values())
        } else {
            Head::load(weights, &items)?.map_or(ScoreFunction::Dot, |head| ScoreFunction::Ncf(head.into()))
        };
        Ok(Self::new(items, score_function))
    }
}

/// The items that can go into a user's vector.
pub trait ItemVectors {
    fn vector_of(&self, item: ItemKey) -> Option<&[f32]>;
}

impl ItemVectors for ItemIndex {
    #[inline]
    fn vector_of(&self, item: ItemKey) -> Option<&[f32]> {
        self.knows(item).then(|| self.items.row(item.row()))
    }
}

impl PartialEq for ItemIndex {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items && self.score_function == other.score_function
    }
}

impl std::fmt::Debug for ItemIndex {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "ItemIndex({} items, {:?})", self.items.rows(), self.score_function)
    }
}

impl Scorer for ItemIndex {
    fn item_vectors(&self) -> &Matrix {
        &self.items
    }

    fn search(&self, vectors: &[&[f32]], tops: &mut [TopK]) {
        self.search_as(vectors, tops, |row| row)
    }

    fn scores_of(&self, vector: &[f32], items: &[ItemKey]) -> Vec<f32> {
        let all = self.index().is_none().then(|| self.scores(vector));
        items
            .iter()
            .map(|&item| all.as_ref().map_or_else(|| self.product(vector, item), |all| all[item.row()]))
            .collect()
    }

    fn gradients(&self, users: &Matrix, items: &[ItemKey]) -> Matrix {
        let vectors = || self.items.select(items.iter().map(|item| item.row()));
        match &self.score_function {
            ScoreFunction::Dot | ScoreFunction::Biased(_) => vectors(),
            ScoreFunction::Ncf(head) => head.gradients(users, items),
            ScoreFunction::Script(script) => script.gradients(users, &vectors()),
        }
    }
}
