//! The choice between JSON and a page.

use axum::http::{HeaderMap, header};
use serde::Deserialize;

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Html,
}

impl Format {
    /// Without a choice it is JSON, or HTML for a browser.
    pub fn of(chosen: Option<Self>, headers: &HeaderMap) -> Self {
        let from_browser =
            headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
        chosen.unwrap_or(if from_browser { Self::Html } else { Self::Json })
    }
}
