//! What an operator calls a key, or a source of objections.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result};

const MAX_CHARS: usize = 64;

/// Up to 64 characters, with a letter or a digit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = String))]
#[serde(try_from = "String")]
pub struct Name(String);

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Name {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.trim();
        // A URL cannot hold `.` or `..` as a part of its path.
        if !name.contains(char::is_alphanumeric) || name.chars().count() > MAX_CHARS || name.contains(char::is_control)
        {
            let rule =
                format!("a name has a letter or a digit, at most {MAX_CHARS} characters, and no control character");
            return Err(Code::InvalidField.because(rule));
        }
        Ok(Self(name.into()))
    }
}

impl TryFrom<String> for Name {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
