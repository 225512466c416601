use std::sync::Arc;

use super::ids::UserKey;

/// Whose rows a table holds. By default a row's number is its user's key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserRows(Option<Arc<[UserKey]>>);

impl UserRows {
    /// For a table of a sample. The keys are in rising order.
    pub fn only(users: &[UserKey]) -> Self {
        Self(Some(users.into()))
    }

    pub fn row(&self, user: UserKey) -> Option<usize> {
        self.0.as_ref().map_or(Some(user.row()), |users| users.binary_search(&user).ok())
    }

    pub fn user(&self, row: usize) -> UserKey {
        self.0.as_ref().map_or_else(|| UserKey::at(row), |users| users[row])
    }
}
