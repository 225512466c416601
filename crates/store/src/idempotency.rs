//! What tells a retried call from a new one.

use recuse_core::blob::sha256;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::db::columns::json;

/// The hashes of an `Idempotency-Key`, which may name a user, and of the request that it came with.
#[derive(Serialize, Deserialize)]
pub struct Idempotency {
    pub(crate) key: String,
    pub(crate) fingerprint: String,
}

impl Idempotency {
    /// Fingerprints are stored, so the `serde` form of `spec` must not change.
    pub fn new(key: &str, spec: &impl Serialize, users: Option<&[UserId]>) -> Self {
        Self { key: sha256(key.as_bytes()), fingerprint: sha256(json(&(spec, users)).as_bytes()) }
    }

    /// For any other call. The key salts the fingerprint, so that no guess at the body can be confirmed.
    pub fn of_body(key: &str, body: &impl Serialize) -> Self {
        Self { key: sha256(key.as_bytes()), fingerprint: sha256(json(&(key, body)).as_bytes()) }
    }

    pub(crate) fn check_same(&self, first_fingerprint: &str) -> Result<()> {
        match self.fingerprint == first_fingerprint {
            true => Ok(()),
            false => Err(Code::IdempotencyMismatch.because("this Idempotency-Key was first used with another body")),
        }
    }
}
