//! What every query rests on: the two dialects, transactions, locks and revisions.

pub mod columns;
pub mod dialect;
pub mod errors;
pub mod event;
pub mod paging;
mod past_revisions;
pub mod transaction;
pub mod write;
