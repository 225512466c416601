//! The item side of a model: the item vectors, and how a user's vector is scored against them.

use std::sync::OnceLock;

use super::head::Head;
use super::index::Index;
use super::script::Script;
use crate::dataset::ItemKey;
use crate::erasure::Served;
use crate::error::Result;
use crate::numeric::{Matrix, Weights, dot};
use crate::ranking::Top;

#[derive(Debug, PartialEq)]
pub enum Rule {
    Dot,
    /// The dot product plus a number for each item.
    Biased(Vec<f32>),
    Ncf(Box<Head>),
    Script(Script),
}

pub struct Scorer {
    items: Matrix,
    rule: Rule,
    /// An item with nothing but zeros is one that the model does not know.
    known: Vec<bool>,
    index: OnceLock<Index>,
}

pub fn is_known(vector: &[f32]) -> bool {
    vector.iter().any(|&value| value != 0.0)
}

impl Scorer {
    pub fn new(items: Matrix, rule: Rule) -> Self {
        let has_bias = |row: usize| matches!(&rule, Rule::Biased(biases) if biases[row] != 0.0);
        let known = items.iter().enumerate().map(|(row, vector)| is_known(vector) || has_bias(row)).collect();
        Self { items, rule, known, index: OnceLock::new() }
    }

    /// Clears the items whose count is 0.
    pub(super) fn among(mut self, counts: &[u32]) -> Self {
        for row in (0..counts.len()).filter(|&row| counts[row] == 0) {
            self.items.row_mut(row).fill(0.0);
            if let Rule::Biased(biases) = &mut self.rule {
                biases[row] = 0.0;
            }
        }
        if let Rule::Ncf(head) = &mut self.rule {
            head.prepare(&self.items);
        }
        Self::new(self.items, self.rule)
    }

    pub fn items(&self) -> &Matrix {
        &self.items
    }

    pub fn rule(&self) -> &Rule {
        &self.rule
    }

    pub fn knows(&self, item: ItemKey) -> bool {
        self.known.get(item.row()).is_some_and(|&known| known)
    }

    pub fn biases(&self) -> Option<&[f32]> {
        match &self.rule {
            Rule::Biased(biases) => Some(biases),
            _ => None,
        }
    }

    /// Built when it is first needed; `None` where the score is no dot product.
    pub(super) fn index(&self) -> Option<&Index> {
        let build = || Index::new(&self.items, self.biases(), &self.known);
        matches!(self.rule, Rule::Dot | Rule::Biased(_)).then(|| self.index.get_or_init(build))
    }

    /// Roughly what one user's list costs, in nanoseconds.
    pub fn effort(&self) -> usize {
        match self.rule {
            Rule::Dot | Rule::Biased(_) => self.items.values().len() / 32,
            Rule::Ncf(_) => self.items.values().len() / 2,
            Rule::Script(_) => usize::MAX,
        }
    }

    /// Offers each user's `Top` the known items. No score depends on who else is in the batch.
    pub fn score(&self, users: &[Served], tops: &mut [Top]) {
        let mut one_by_one = |scores: &dyn Fn(&[f32]) -> Vec<f32>| {
            for (user, top) in users.iter().zip(tops.iter_mut()) {
                top.offer_all(scores(user.vector()), |row| self.known[row]);
            }
        };
        match &self.rule {
            Rule::Ncf(head) => one_by_one(&|user| head.scores(user)),
            Rule::Script(script) => one_by_one(&|user| script.scores(user)),
            Rule::Dot | Rule::Biased(_) => {
                let (index, biases) = (self.index().expect("a dot product has an index"), self.biases());
                index.search(users.iter().map(Served::vector), tops, |user, item| {
                    dot(users[user].vector(), self.items.row(item.row())) + biases.map_or(0.0, |all| all[item.row()])
                });
            }
        }
    }

    /// For each row of `users` and the item at its position, the score's gradient with respect to the row.
    pub fn slopes(&self, users: &Matrix, items: &[ItemKey]) -> Matrix {
        let vectors = || self.items.select(items.iter().map(|item| item.row()));
        match &self.rule {
            Rule::Dot | Rule::Biased(_) => vectors(),
            Rule::Ncf(head) => head.slopes(users, items),
            Rule::Script(script) => script.slopes(users, &vectors()),
        }
    }

    /// Offers the other items by the cosine of their vectors with that of `item`, which must be known.
    pub fn similar(&self, item: ItemKey, top: &mut Top) {
        let own = self.items.row(item.row());
        let length = dot(own, own).sqrt();
        let cosines = self.items.iter().map(|other| dot(own, other) / length / dot(other, other).sqrt());
        top.offer_all(cosines, |row| self.known[row] && row != item.row());
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put("items", self.items.clone());
        match &self.rule {
            Rule::Dot => {}
            Rule::Biased(biases) => weights.put("biases", Matrix::new(biases.len(), 1, biases.clone())),
            Rule::Ncf(head) => head.save(weights),
            Rule::Script(script) => weights.put_bytes("script", script.bytes().to_vec()),
        }
    }

    /// `width` is that of the user vectors.
    pub fn load(weights: &mut Weights, width: usize) -> Result<Self> {
        let items = weights.take("items", None, (!weights.has("script")).then_some(width))?;
        let rule = if weights.has("script") {
            Rule::Script(Script::load(weights.take_bytes("script")?, &items)?)
        } else if weights.has("biases") {
            Rule::Biased(weights.take("biases", Some(items.rows()), Some(1))?.into_values())
        } else {
            Head::load(weights, &items)?.map_or(Rule::Dot, |head| Rule::Ncf(head.into()))
        };
        Ok(Self::new(items, rule))
    }
}

impl PartialEq for Scorer {
    fn eq(&self, other: &Self) -> bool {
        self.items == other.items && self.rule == other.rule
    }
}

impl std::fmt::Debug for Scorer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "Scorer({} items, {:?})", self.items.rows(), self.rule)
    }
}
