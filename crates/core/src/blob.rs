//! Weights as safetensors bytes, with a format version and a checksum.

use std::collections::HashMap;

use safetensors::tensor::{Dtype, SafeTensors, TensorView};
use sha2::{Digest, Sha256};

use crate::error::{Code, Error, Result};
use crate::numeric::{Array, Matrix, Weights};

const FORMAT_KEY: &str = "recuse_format";
const FORMAT_VERSION: &str = "1";

const _: () = assert!(cfg!(target_endian = "little"), "safetensors data is little-endian");

pub struct Blob {
    pub bytes: Vec<u8>,
    /// SHA-256, in hexadecimal.
    pub checksum: String,
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

impl Blob {
    pub fn encode(weights: &Weights) -> Self {
        let views = weights.0.iter().map(|(name, array)| {
            let view = match array {
                Array::F32(matrix) => TensorView::new(
                    Dtype::F32,
                    vec![matrix.rows(), matrix.dim()],
                    bytemuck::cast_slice(matrix.values()),
                ),
                Array::U32(values) => TensorView::new(Dtype::U32, vec![values.len()], bytemuck::cast_slice(values)),
                Array::U8(bytes) => TensorView::new(Dtype::U8, vec![bytes.len()], bytes),
            };
            (name, view.expect("the shape matches the data"))
        });
        let metadata = HashMap::from([(FORMAT_KEY.to_owned(), FORMAT_VERSION.to_owned())]);
        let bytes = safetensors::serialize(views, Some(metadata)).expect("the views are valid");
        Self { checksum: sha256(&bytes), bytes }
    }

    pub fn decode(&self) -> Result<Weights> {
        if sha256(&self.bytes) != self.checksum {
            return Err(corrupt("their checksum does not match"));
        }
        let (_, header) = SafeTensors::read_metadata(&self.bytes).map_err(corrupt)?;
        match header.metadata().as_ref().and_then(|metadata| metadata.get(FORMAT_KEY)) {
            Some(version) if version == FORMAT_VERSION => {}
            other => {
                return Err(corrupt(format!("their format is {other:?}, and this release reads {FORMAT_VERSION}")));
            }
        }
        let mut weights = Weights::default();
        for (name, view) in SafeTensors::deserialize(&self.bytes).map_err(corrupt)?.iter() {
            match (view.dtype(), view.shape()) {
                (Dtype::F32, &[rows, dim]) => {
                    weights.put(name, Matrix::new(rows, dim, bytemuck::pod_collect_to_vec(view.data())));
                }
                (Dtype::U32, [_]) => weights.put_u32(name, bytemuck::pod_collect_to_vec(view.data())),
                (Dtype::U8, [_]) => weights.put_bytes(name, view.data().to_vec()),
                (dtype, shape) => return Err(corrupt(format!("`{name}` is {dtype} of shape {shape:?}"))),
            }
        }
        Ok(weights)
    }
}

fn corrupt(cause: impl std::fmt::Display) -> Error {
    Code::Corrupt.because(format!("the stored weights cannot be used: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn weights_come_back_as_they_went_in_unless_a_bit_changed() {
        let mut weights = Weights::default();
        weights.put("real", Matrix::new(2, 1, vec![0.1, -3.0]));
        weights.put("empty", Matrix::zeros(0, 4));
        weights.put_u32("whole", vec![u32::MAX, 7]);
        let mut blob = Blob::encode(&weights);
        assert_eq!(blob.decode().unwrap(), weights);
        *blob.bytes.last_mut().unwrap() ^= 1;
        assert!(blob.decode().unwrap_err().detail.contains("checksum"));
    }
}
