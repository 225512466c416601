//! What every query rests on: the two dialects, transactions, locks and revisions.

pub mod address;
pub mod columns;
pub mod counters;
pub mod dialect;
pub mod errors;
pub mod event;
pub mod paging;
mod past_revisions;
pub mod pool;
pub mod server;
pub mod transaction;
pub mod watchdog;
pub mod write;
