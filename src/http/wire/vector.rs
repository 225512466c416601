//! A vector that a client sends: as numbers, or as bytes in base64, which are quicker to read and write.

use std::fmt::{self, Display};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use recuse_core::error::{self, Code};
use recuse_formats::MAX_VALUE;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

/// Finite numbers, each at most 10^12 in size.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
pub enum Vector {
    Numbers(Vec<f64>),
    Base64(Base64Vector),
}

/// The bytes of little-endian float32 values, in base64 with padding.
#[derive(ToSchema)]
#[schema(value_type = String)]
pub struct Base64Vector(pub Vec<f32>);

impl Vector {
    pub fn dim(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Base64(Base64Vector(values)) => values.len(),
        }
    }

    /// `None` takes any dimensions. `field` is its name in the refusal.
    pub fn with_dim(&self, dim: Option<usize>, field: impl Display) -> error::Result<Vec<f32>> {
        if let Some(dim) = dim.filter(|&dim| dim != self.dim()) {
            let cause = format!("{field}: the active model has {dim} dimensions, not {}", self.dim());
            return Err(Code::InvalidField.because(cause));
        }
        Ok(match self {
            Self::Numbers(values) => values.iter().map(|&value| value as f32).collect(),
            Self::Base64(Base64Vector(values)) => values.clone(),
        })
    }
}

impl Serialize for Base64Vector {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let words: Vec<[u8; 4]> = self.0.iter().map(|value| value.to_le_bytes()).collect();
        serializer.serialize_str(&STANDARD.encode(words.as_flattened()))
    }
}

// An untagged enum would first copy every number, and then not say which one is wrong.
impl<'de> Deserialize<'de> for Vector {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(EitherForm)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = Vector;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array of numbers, or float32 values in base64")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, numbers: A) -> Result<Vector, A::Error> {
        let values = Vec::<f64>::deserialize(SeqAccessDeserializer::new(numbers))?;
        check_sizes(&values)?;
        Ok(Vector::Numbers(values))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vector, E> {
        let bytes = STANDARD.decode(text).map_err(|cause| E::custom(format!("the text is not base64: {cause}")))?;
        let (words, []) = bytes.as_chunks() else {
            return Err(E::custom(format!("{} bytes are not a whole number of float32 values", bytes.len())));
        };
        let values: Vec<f32> = words.iter().copied().map(f32::from_le_bytes).collect();
        check_sizes(&values)?;
        Ok(Vector::Base64(Base64Vector(values)))
    }
}

fn check_sizes<E: de::Error>(values: &[impl Copy + Into<f64>]) -> Result<(), E> {
    let unusable = |value: f64| value.is_nan() || value.abs() > f64::from(MAX_VALUE);
    match values.iter().position(|&value| unusable(value.into())) {
        Some(place) => Err(E::custom(format!("the value at {place} is not finite, or is beyond {MAX_VALUE:e}"))),
        None => Ok(()),
    }
}
