//! A time that a client sends.

use std::fmt::Display;

use recuse_core::error;
use recuse_formats::timestamp;
use serde::{Deserialize, Serialize};

/// An RFC 3339 time, or a Unix time in seconds or milliseconds.
#[derive(Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "expected an RFC 3339 time or a Unix time")]
pub enum Moment {
    Text(String),
    #[cfg_attr(feature = "openapi", schema(value_type = f64))]
    Unix(serde_json::Number),
}

/// The time of a visit: as an interaction's `timestamp`, or `now`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Moment")]
pub struct VisitTime(pub i64);

impl VisitTime {
    pub fn now() -> Self {
        Self(chrono::Utc::now().timestamp_micros())
    }
}

impl TryFrom<Moment> for VisitTime {
    type Error = &'static str;

    fn try_from(moment: Moment) -> Result<Self, Self::Error> {
        let micros = match moment {
            Moment::Text(text) if text == "now" => Some(Self::now().0),
            moment => moment.parse(),
        };
        micros.map(Self).ok_or("expected `now`, a time such as 2024-01-31T09:30:00Z, or a Unix time")
    }
}

impl Moment {
    fn parse(&self) -> Option<i64> {
        match self {
            Self::Text(text) => timestamp::parse(text),
            Self::Unix(number) => timestamp::parse_number(&number.to_string()),
        }
    }

    /// Since 1970. `field` is its name in the refusal.
    pub fn micros(&self, field: impl Display) -> error::Result<i64> {
        self.parse().ok_or_else(|| {
            error::Code::InvalidField
                .because(format!("{field}: expected a time such as 2024-01-31T09:30:00Z, or a Unix time"))
        })
    }
}
