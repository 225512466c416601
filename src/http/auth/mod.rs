//! Who is calling, and what they may do.
//!
//! `keys` turns a bearer key into a `caller`, whose role has the permissions that a route needs.

pub mod caller;
pub mod keys;
