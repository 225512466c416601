//! The JSON that clients see, over HTTP and from `--json`. These types make `openapi.yaml`.
//!
//! Each is a copy of a type below, and its `From` is the one place where the two meet. So a field of
//! the domain, or its stored form, can change without a client noticing, and the other way round.

/// An enum of plain names, with the conversions from and to its twin.
macro_rules! wire_enum {
    ($(#[$meta:meta])* pub enum $name:ident for $layer:ident::$twin:ident { $($(#[$doc:meta])* $variant:ident,)* }) => {
        #[derive(Clone, Copy, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        $(#[$meta])*
        pub enum $name {
            $($(#[$doc])* $variant,)*
        }

        impl From<$layer::$twin> for $name {
            fn from(twin: $layer::$twin) -> Self {
                match twin {
                    $($layer::$twin::$variant => Self::$variant,)*
                }
            }
        }

        impl From<$name> for $layer::$twin {
            fn from(wire: $name) -> Self {
                match wire {
                    $($name::$variant => Self::$variant,)*
                }
            }
        }
    };
}

mod access_keys;
mod audit;
mod data;
mod error;
mod events;
mod impact;
mod jobs;
mod lists;
mod models;
mod modules;
mod objections;
mod report;
mod requests;
mod values;
mod vector;

pub use access_keys::*;
pub use audit::*;
pub use data::*;
pub use error::*;
pub use events::*;
pub use impact::*;
pub use jobs::*;
pub use lists::*;
pub use models::*;
pub use modules::*;
pub use objections::*;
pub use report::*;
pub use requests::*;
pub use values::*;
pub use vector::*;
