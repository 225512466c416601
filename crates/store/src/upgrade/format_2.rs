//! Converts data of stored format 2.

use recuse_core::error::Result;
use recuse_core::numeric::{Array, Matrix, Weights};

use super::guards::rewrite_guards;
use crate::db::write::WriteTransaction;

/// Removes the decoys and their key. Every module had a guard then, whose readings are its concept.
/// The main axes of its fit are not known.
pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    let convert_guard = |Weights(arrays): &mut Weights| {
        arrays.retain(|name, _| !name.starts_with("decoys."));
        if let Some(Array::F32(readings)) = arrays.get("readings").cloned() {
            arrays.entry("main_axes".into()).or_insert(Array::F32(Matrix::zeros(0, readings.dim())));
            arrays.entry("concept".into()).or_insert(Array::F32(readings));
        }
    };
    rewrite_guards(edit, None, convert_guard).await
}
