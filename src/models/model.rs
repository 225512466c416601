use std::sync::Arc;

use super::head::Head;
use crate::dataset::{Histories, ItemKey, UserKey, Withheld};
use crate::erasure::Served;
use crate::error::{Code, Result};
use crate::numeric::{Matrix, Weights, dot};

/// A trained recommender. Rows are keys, and a row of zeros is a user or item that it does not know.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    users: Matrix,
    items: Matrix,
    /// Without one, a score is the dot product.
    head: Option<Arc<Head>>,
    known_items: Vec<bool>,
    /// The interactions that it was not trained on, in order of user key.
    withheld: Vec<Withheld>,
}

fn is_known(vector: &[f32]) -> bool {
    vector.iter().any(|&value| value != 0.0)
}

impl Model {
    pub fn new(users: Matrix, items: Matrix) -> Self {
        Self { known_items: items.iter().map(is_known).collect(), users, items, head: None, withheld: Vec::new() }
    }

    pub(super) fn from_tensors([users, items]: &[tch::Tensor; 2], head: Option<Head>) -> Self {
        Self { head: head.map(Arc::new), ..Self::new(Matrix::from_tensor(users), Matrix::from_tensor(items)) }
    }

    /// A copy in which `users` have other vectors.
    pub fn with_users(&self, users: &[UserKey], vectors: &Matrix) -> Self {
        let mut copy = self.clone();
        users
            .iter()
            .zip(vectors.iter())
            .for_each(|(user, vector)| copy.users.row_mut(user.row()).copy_from_slice(vector));
        copy
    }

    /// Clears the rows that training never saw, which hold nothing but their random start.
    pub(super) fn trained_on(mut self, train: &Histories, withheld: &[Withheld]) -> Self {
        for (user, _) in train.iter().filter(|(_, items)| items.is_empty()) {
            self.users.row_mut(user.row()).fill(0.0);
        }
        for (item, _) in train.item_counts().into_iter().enumerate().filter(|&(_, count)| count == 0) {
            self.items.row_mut(item).fill(0.0);
            self.known_items[item] = false;
        }
        Self { withheld: withheld.to_vec(), ..self }
    }

    pub fn width(&self) -> usize {
        self.users.width()
    }

    /// The vector before any erasure. It cannot be scored until a stack has made it a [`Served`].
    pub fn base_vector(&self, user: UserKey) -> Option<&[f32]> {
        (user.row() < self.users.rows()).then(|| self.users.row(user.row())).filter(|vector| is_known(vector))
    }

    pub fn users(&self) -> impl Iterator<Item = (UserKey, &[f32])> {
        (0..self.users.rows()).map(UserKey::at).filter_map(|user| Some((user, self.base_vector(user)?)))
    }

    pub fn item_vectors(&self) -> &Matrix {
        &self.items
    }

    pub fn known_items(&self) -> &[bool] {
        &self.known_items
    }

    pub fn withheld(&self, user: UserKey) -> Option<Withheld> {
        self.withheld.binary_search_by_key(&user, |one| one.user).ok().map(|found| self.withheld[found])
    }

    /// One score for each item key.
    pub fn scores(&self, user: &Served) -> Vec<f32> {
        match &self.head {
            Some(head) => head.scores(user.vector()),
            None => self.items.iter().map(|item| dot(user.vector(), item)).collect(),
        }
    }

    /// The gradient of each item's score with respect to the user's vector.
    pub fn slopes(&self, user: &Served, items: &[ItemKey]) -> Matrix {
        match &self.head {
            Some(head) => head.slopes(user.vector(), items),
            None => self.items.select(items.iter().map(|item| item.row())),
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("users", self.users.clone());
        weights.put("items", self.items.clone());
        if let Some(head) = &self.head {
            head.save(&mut weights);
        }
        let triples = self.withheld.iter().flat_map(|one| [one.user.0, one.validation.0, one.test.0]);
        weights.put_whole("withheld", triples.collect());
        weights
    }

    pub fn load(mut weights: Weights) -> Result<Self> {
        let users = weights.take("users", None, None)?;
        let items = weights.take("items", None, Some(users.width()))?;
        let withheld: Vec<Withheld> = (weights.take_whole("withheld")?.as_chunks().0.iter())
            .map(|&[user, validation, test]| Withheld {
                user: UserKey(user),
                validation: ItemKey(validation),
                test: ItemKey(test),
            })
            .collect();
        if !withheld.is_sorted_by_key(|one| one.user) {
            return Err(Code::Corrupt.because("the model's withheld interactions are out of order"));
        }
        Ok(Self { head: Head::load(&mut weights, &items)?.map(Arc::new), withheld, ..Self::new(users, items) })
    }
}
