//! What every query rests on: the two dialects, transactions, locks and revisions.
//!
//! The `address` names a `server`, whose connections the `pool` lends for one `transaction` or `write` each, under a
//! `watchdog`. A query is written once: `dialect` has the differences, and `columns` reads the rows.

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
