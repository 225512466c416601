//! A vector that a client sends: as numbers, or as bytes in base64, which are quicker to read and write.

use std::fmt::{self, Display};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use recuse_core::error::{self, Code};
use recuse_core::numeric::{UNUSABLE, first_unusable, pack_floats, unpack_floats};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Finite numbers, each at most 10^12 in size.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Vector {
    Numbers(Vec<f64>),
    Base64(Base64Vector),
}

/// The bytes of little-endian float32 values, in base64 with padding.
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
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
        serializer.serialize_str(&STANDARD.encode(pack_floats(&self.0)))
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
        if !bytes.len().is_multiple_of(size_of::<f32>()) {
            return Err(E::custom(format!("{} bytes are not a whole number of float32 values", bytes.len())));
        }
        let values = unpack_floats(&bytes);
        check_sizes(&values)?;
        Ok(Vector::Base64(Base64Vector(values)))
    }
}

fn check_sizes<E: de::Error>(values: &[impl Copy + Into<f64>]) -> Result<(), E> {
    match first_unusable(values) {
        Some(place) => Err(E::custom(format!("the value at {place} {UNUSABLE}"))),
        None => Ok(()),
    }
}
