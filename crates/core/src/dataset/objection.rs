use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::attributes::AttributeName;
use super::ids::UserId;
use crate::error::{Code, Result};

const MAX_REFERENCE_CHARS: usize = 256;

/// One person's objection to the use of one attribute.
#[derive(Clone, Debug)]
pub struct Objection {
    pub user: UserId,
    /// How the file spells the id, if that is another way, such as `501.0` for `501`.
    pub written_as: Option<String>,
    pub attribute: AttributeName,
    pub receipt: Receipt,
    /// Where it stands, if it is from a file.
    pub line: Option<u64>,
}

impl Objection {
    pub const MAX_PER_SOURCE: usize = 1_000_000;
}

/// When an objection reached the organisation, and what it is called there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Receipt {
    /// When the objection was received, if a sync said so.
    pub received_at: Option<DateTime<Utc>>,
    pub reference: Option<String>,
}

impl Receipt {
    /// With the parts of `stored` that it lacks.
    pub fn or(&self, stored: &Self) -> Self {
        Self {
            received_at: self.received_at.or(stored.received_at),
            reference: self.reference.clone().or_else(|| stored.reference.clone()),
        }
    }
    /// The time is in microseconds since 1970. An empty reference is none.
    pub fn new(received_at: Option<i64>, reference: Option<&str>) -> Result<Self> {
        let reference = reference.map(str::trim).filter(|text| !text.is_empty());
        if reference.is_some_and(|text| text.chars().count() > MAX_REFERENCE_CHARS || text.contains('\0')) {
            return Err(Code::InvalidField
                .because(format!("a reference has at most {MAX_REFERENCE_CHARS} characters, and no NUL")));
        }
        Ok(Self {
            received_at: received_at.and_then(DateTime::from_timestamp_micros),
            reference: reference.map(Into::into),
        })
    }
}
