//! Single values, which are checked as they are read.

use recuse_core::{dataset, ranking, training};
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
    /// From 0, which changes nothing, to 1, which looks at popularity alone.
    #[schema(value_type = f64)]
    Strength(ranking::Strength)
}

/// Who acted: `admin_key:` and four digits of the key's SHA-256, `no_key`, or `command_line`.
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
