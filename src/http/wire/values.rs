//! Single values, which are checked as they are read.

use std::fmt::Display;

use recuse_core::{dataset, error, name, ranking, training};
use recuse_formats::timestamp;
use recuse_store as store;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

macro_rules! wire_value {
    ($(#[$meta:meta])* $name:ident($domain:ty)) => {
        #[derive(Clone, Serialize, Deserialize, ToSchema)]
        $(#[$meta])*
        pub struct $name(pub $domain);

        impl From<$domain> for $name {
            fn from(value: $domain) -> Self {
                Self(value)
            }
        }
    };
}

wire_value! {
    /// An opaque id of 1 to 256 bytes without control characters: `007` is not `7`.
    #[schema(value_type = String)]
    UserId(dataset::UserId)
}

wire_value! {
    /// An opaque id of 1 to 256 bytes without control characters: `007` is not `7`.
    #[schema(value_type = String)]
    ItemId(dataset::ItemId)
}

wire_value! {
    /// An attribute's name. Letter case and surrounding spaces do not matter.
    #[schema(value_type = String)]
    #[derive(PartialEq, Eq, PartialOrd, Ord)]
    AttributeName(dataset::AttributeName)
}

wire_value! {
    /// A privacy budget, from 0.001 to 100. The lower it is, the more noise.
    #[schema(value_type = f64)]
    Epsilon(training::Epsilon)
}

wire_value! {
    /// How many values a vector has, from 2 to 1,024.
    #[schema(value_type = u32)]
    Dimensions(training::Dimensions)
}

wire_value! {
    /// From 0, which changes nothing, to 1, which looks at popularity alone.
    #[schema(value_type = f64)]
    Strength(ranking::Strength)
}

wire_value! {
    /// Up to 64 characters, with a letter or a digit.
    #[schema(value_type = String)]
    Name(name::Name)
}

/// An RFC 3339 time, or a Unix time in seconds or milliseconds.
#[derive(Deserialize, ToSchema)]
#[serde(untagged, expecting = "expected an RFC 3339 time or a Unix time")]
pub enum Moment {
    Text(String),
    #[schema(value_type = f64)]
    Unix(serde_json::Number),
}

impl Moment {
    /// Since 1970. `field` is its name in the refusal.
    pub fn micros(&self, field: impl Display) -> error::Result<i64> {
        let time = match self {
            Self::Text(text) => timestamp::parse(text),
            Self::Unix(number) => timestamp::parse_number(&number.to_string()),
        };
        time.ok_or_else(|| {
            error::Code::InvalidField
                .because(format!("{field}: expected a time such as 2024-01-31T09:30:00Z, or a Unix time"))
        })
    }
}

/// Who acted: `key:` and its name, `admin_key:` and four digits of the key's SHA-256, `no_key`, or `command_line`.
#[derive(Serialize, ToSchema)]
pub struct Actor(String);

impl From<store::Actor> for Actor {
    fn from(actor: store::Actor) -> Self {
        Self(actor.0)
    }
}

/// A part of a listing, oldest first unless `newest_first` was asked for.
#[derive(Serialize, ToSchema)]
pub struct Page<T> {
    items: Vec<T>,
    /// Pass it as `cursor` for the next part; null at the end.
    next_cursor: Option<String>,
}

impl<Stored, T: From<Stored>> From<store::Page<Stored>> for Page<T> {
    fn from(page: store::Page<Stored>) -> Self {
        Self { items: page.items.into_iter().map(Into::into).collect(), next_cursor: page.next_cursor }
    }
}
