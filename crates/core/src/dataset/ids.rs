//! Public ids are the caller's opaque strings. Keys are ours: row numbers, never reused.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, de};
use sha2::{Digest, Sha256};

use crate::error::{Code, Error, Result};

const MAX_ID_BYTES: usize = 256;

/// How a file writes the ids that its reader gives in another spelling, such as `501.0` for `501`, by their position.
pub type Spellings = BTreeMap<usize, String>;

fn checked(what: &str, text: &str) -> Result<Arc<str>> {
    let fault = if text.is_empty() {
        "is empty".to_owned()
    } else if text.len() > MAX_ID_BYTES {
        format!("is {} bytes long; the limit is {MAX_ID_BYTES}", text.len())
    } else if text.contains(char::is_control) {
        "holds a control character, such as a line break or NUL".to_owned()
    } else {
        return Ok(text.into());
    };
    Err(Code::InvalidField.because(format!("the {what} {fault}")))
}

/// Reads a string, or a JSON integer as its decimal string.
struct IdText;

impl de::Visitor<'_> for IdText {
    type Value = String;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an id: a string or an integer")
    }

    fn visit_str<E>(self, text: &str) -> Result<String, E> {
        Ok(text.to_owned())
    }

    fn visit_u64<E>(self, number: u64) -> Result<String, E> {
        Ok(number.to_string())
    }

    fn visit_i64<E>(self, number: i64) -> Result<String, E> {
        Ok(number.to_string())
    }
}

macro_rules! identity {
    ($id:ident, $key:ident, $what:literal) => {
        /// An opaque id of 1 to 256 bytes without control characters: `007` is not `7`.
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
        pub struct $id(Arc<str>);

        impl $id {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::str::FromStr for $id {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                checked($what, text).map(Self)
            }
        }

        impl Borrow<str> for $id {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl<'de> Deserialize<'de> for $id {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_any(IdText)?.parse().map_err(de::Error::custom)
            }
        }

        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $key(pub u32);

        impl $key {
            pub fn at(row: usize) -> Self {
                Self(u32::try_from(row).expect("there are fewer than 2^32 keys"))
            }

            pub fn row(self) -> usize {
                self.0 as usize
            }
        }
    };
}

identity!(UserId, UserKey, "user id");
identity!(ItemId, ItemKey, "item id");

/// The first half of a user id's SHA-256. It stands for the user where the id must not outlive them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UserDigest([u64; 2]);

impl Serialize for UserDigest {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for UserDigest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

impl UserDigest {
    pub fn words(self) -> [u64; 2] {
        self.0
    }
}

impl UserId {
    /// Whether `text` holds this id, other than as a part of a longer number or word.
    pub fn stands_in(&self, text: &str) -> bool {
        let id = self.as_str();
        let goes_on = |inner: Option<char>, outer: Option<char>| {
            let are_alike =
                |(a, b): (char, char)| (a.is_numeric() && b.is_numeric()) || (a.is_alphabetic() && b.is_alphabetic());
            inner.zip(outer).is_some_and(are_alike)
        };
        text.match_indices(id).any(|(start, _)| {
            !goes_on(id.chars().next(), text[..start].chars().next_back())
                && !goes_on(id.chars().next_back(), text[start + id.len()..].chars().next())
        })
    }

    pub fn digest(&self) -> UserDigest {
        let hash = Sha256::digest(self.as_str());
        UserDigest([0, 1].map(|word| u64::from_be_bytes(hash.as_chunks().0[word])))
    }
}

impl std::fmt::Display for UserDigest {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:016x}{:016x}", self.0[0], self.0[1])
    }
}

impl std::str::FromStr for UserDigest {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        u128::from_str_radix(text, 16).map(|number| Self([(number >> 64) as u64, number as u64]))
    }
}
