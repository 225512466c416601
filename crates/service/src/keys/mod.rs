//! Named keys.
//!
//! `named` creates and revokes them in the database, and each replica checks its callers against a `ring`.

mod named;
mod ring;

pub use named::{KEY_PREFIX, create_key, revoke_key};
pub use ring::{KeyCheck, KeyRing};
