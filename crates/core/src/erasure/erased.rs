use serde::Serialize;

use crate::dataset::AttributeName;

/// A module that an answer went through.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Erased {
    pub attribute: AttributeName,
    pub module_version: i64,
}
