//! How far the vectors that callers send lie from those that the modules were fitted on.

use std::sync::{Mutex, PoisonError};

use recuse_core::dataset::AttributeName;
use recuse_core::numeric::Moments;

use super::snapshot::Snapshot;

/// Vectors in the moving window. At this size, sampling noise alone gives a distance of about 0.02.
const WINDOW: usize = 2000;
/// Vectors needed to report a distance. With fewer it is noise, and could reveal single users.
const MIN_VECTORS: usize = 200;

/// The moments of the newest vectors that this replica was sent, with their model's version.
#[derive(Default)]
pub struct Drift(Mutex<Option<(i64, Moments)>>);

impl Drift {
    pub fn observe<'a>(&self, snapshot: &Snapshot, vectors: impl IntoIterator<Item = &'a [f32]>) {
        let Some((version, dim)) = snapshot.model_version().zip(snapshot.dim().ok()) else { return };
        let mut sent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        sent.take_if(|(known, _)| *known != version);
        let (_, moments) = sent.get_or_insert_with(|| (version, Moments::new(dim)));
        vectors.into_iter().for_each(|vector| moments.add(vector, WINDOW));
    }

    /// The drift from each current module's training vectors. Empty until `MIN_VECTORS` have been seen.
    pub fn distances<'a>(&self, snapshot: &'a Snapshot) -> Vec<(&'a AttributeName, f64)> {
        match &*self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((version, sent)) if snapshot.model_version() == Some(*version) && sent.count() >= MIN_VECTORS => {
                snapshot.fitted_on().map(|(name, fitted)| (name, sent.distance_from(fitted))).collect()
            }
            _ => Vec::new(),
        }
    }
}
