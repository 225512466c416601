//! What a sync did, or would do.

use std::collections::BTreeMap;

use recuse_core::dataset::{AttributeName, Receipt, UserId};
use recuse_core::error::Error;
use recuse_store::Request;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangeKind {
    Removed,
    Refiled,
    Added,
}

pub struct ObjectionChange {
    pub kind: ChangeKind,
    /// `None` for a user who was deleted, and is no longer on the list.
    pub user: Option<UserId>,
    pub attribute: AttributeName,
    pub receipt: Receipt,
    pub is_known: bool,
    /// It is removed, and another request goes on protecting that person.
    pub stays_covered: bool,
}

#[derive(Default)]
pub struct Synced {
    pub added: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Unchanged objections that were filed again: their time or reference differs, or their request had failed and may now succeed.
    pub refiled: usize,
    pub unknown_users: usize,
    pub unknown_examples: Vec<UserId>,
    /// Why it needs `force`, if it does.
    pub doubts: Vec<Error>,
    /// Those whose protection ends come first.
    pub changes: Vec<ObjectionChange>,
    /// The source's version before the sync. It is 0 for a new source.
    pub version: i64,
    /// The attributes that cannot be erased now, whose users get the popular list.
    pub failures: BTreeMap<AttributeName, Error>,
    /// The requests that the sync filed.
    pub requests: Vec<Request>,
    /// Notes from reading the file.
    pub notes: Vec<String>,
}
