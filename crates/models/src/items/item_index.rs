//! The item vectors, and how a user's vector is scored against them.

use std::sync::OnceLock;

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::index::ExactIndex;
use recuse_core::numeric::{Matrix, Weights, dot, is_nonzero};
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
}

impl ItemIndex {
    pub fn new(items: Matrix, score_function: ScoreFunction) -> Self {
        let has_bias = |row: usize| matches!(&score_function, ScoreFunction::Biased(biases) if biases[row] != 0.0);
        let known = items.iter().enumerate().map(|(row, vector)| is_nonzero(vector) || has_bias(row)).collect();
        Self { items, score_function, known, index: OnceLock::new() }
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
            head.prepare(&self.items);
        }
        Self::new(self.items, self.score_function)
    }

    pub fn score_function(&self) -> &ScoreFunction {
        &self.score_function
    }

    pub fn knows(&self, item: ItemKey) -> bool {
        self.known.get(item.row()).is_some_and(|&known| known)
    }

    pub fn biases(&self) -> Option<&[f32]> {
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

    /// Roughly what one user's list costs, in nanoseconds.
    pub fn cost_ns(&self) -> usize {
        match self.score_function {
            ScoreFunction::Dot | ScoreFunction::Biased(_) => self.items.values().len() / INDEXED_VALUES_PER_NS,
            ScoreFunction::Ncf(_) => self.items.values().len() / NCF_VALUES_PER_NS,
            ScoreFunction::Script(_) => usize::MAX,
        }
    }

    /// Pushes the other items by the cosine of their vectors with that of `item`, which must be known.
    pub fn similar(&self, item: ItemKey, top: &mut TopK) {
        let own = self.items.row(item.row());
        let length = dot(own, own).sqrt();
        let cosines = self.items.iter().map(|other| dot(own, other) / length / dot(other, other).sqrt());
        top.push_all(cosines, |row| self.known[row] && row != item.row());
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
        let mut one_by_one = |scores: &dyn Fn(&[f32]) -> Vec<f32>| {
            for (vector, top) in vectors.iter().zip(tops.iter_mut()) {
                top.push_all(scores(vector), |row| self.known[row]);
            }
        };
        match &self.score_function {
            ScoreFunction::Ncf(head) => one_by_one(&|vector| head.scores(vector)),
            ScoreFunction::Script(script) => one_by_one(&|vector| script.scores(vector)),
            ScoreFunction::Dot | ScoreFunction::Biased(_) => {
                let index = self.index().expect("a dot product has an index");
                let biases = self.biases();
                index.search(vectors.iter().copied(), tops, |position, item| {
                    dot(vectors[position], self.items.row(item.row())) + biases.map_or(0.0, |all| all[item.row()])
                });
            }
        }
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
