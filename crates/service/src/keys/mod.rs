//! Named keys.

mod named;
mod ring;

pub use named::{KEY_PREFIX, create_key, revoke_key};
pub use ring::{KeyCheck, KeyRing};
