//! Floats that come from outside, and floats as bytes.

/// Squares and sums of values up to this size still fit an `f32`.
const MAX_VALUE: f64 = 1e12;
/// Ends a sentence about a value that [`first_unusable`] found.
pub const UNUSABLE: &str = "is not finite, or is beyond 1e12";

/// The position of the first value that a vector must not hold.
pub fn first_unusable(values: &[impl Copy + Into<f64>]) -> Option<usize> {
    values.iter().map(|&value| value.into()).position(|value| value.is_nan() || value.abs() > MAX_VALUE)
}

/// Little-endian, four bytes for each value.
pub fn pack_floats(values: &[f32]) -> Vec<u8> {
    values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().into_flattened()
}

/// The reverse of [`pack_floats`]. Bytes after the last whole value are ignored.
pub fn unpack_floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}
