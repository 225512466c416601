//! What tells a retried call from a new one.

use recuse_core::blob::sha256;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::db::columns::json;
use crate::db::event::Actor;

/// The hashes of an `Idempotency-Key` with its caller, and of the call that it came with. A key may name a user.
#[derive(Serialize, Deserialize)]
pub struct Idempotency {
    pub(crate) key: String,
    pub(crate) fingerprint: String,
    /// The hash of the key alone, which the requests of stored formats 1 to 3 have.
    #[serde(skip)]
    pub(crate) unscoped_key: String,
}

impl Idempotency {
    /// Fingerprints are stored, so the `serde` form of `spec` must not change.
    pub fn new(caller: &Actor, key: &str, spec: &impl Serialize, users: Option<&[UserId]>) -> Self {
        Self::of(caller, key, &(spec, users))
    }

    /// For any other call. The key salts the fingerprint, so that no guess at the body can be confirmed.
    pub fn of_body(caller: &Actor, key: &str, body: &impl Serialize) -> Self {
        Self::of(caller, key, &(key, body))
    }

    fn of(caller: &Actor, key: &str, call: &impl Serialize) -> Self {
        let [key, fingerprint, unscoped_key] =
            [json(&(caller, key)), json(call), key.into()].map(|text| sha256(text.as_bytes()));
        Self { key, fingerprint, unscoped_key }
    }

    pub(crate) fn check_same(&self, first_fingerprint: &str) -> Result<()> {
        match self.fingerprint == first_fingerprint {
            true => Ok(()),
            false => Err(Code::IdempotencyMismatch.because("this Idempotency-Key was first used with another body")),
        }
    }
}
