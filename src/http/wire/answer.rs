use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use recuse_service::serving::Snapshot;

const REVISION: HeaderName = HeaderName::from_static("recuse-revision");
/// Room for a top 10, where `Json` would grow its buffer four times.
const BODY_CAPACITY: usize = 2048;

/// JSON, with the revision that it was made from.
pub fn at_revision(snapshot: &Snapshot, body: impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(BODY_CAPACITY);
    serde_json::to_writer(&mut bytes, &body).expect("an answer is plain data");
    let headers =
        [(header::CONTENT_TYPE, HeaderValue::from_static("application/json")), (REVISION, snapshot.revision().into())];
    (headers, Body::from(bytes)).into_response()
}

/// What a bulk call did.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BulkStored {
    /// All that were sent.
    pub accepted: usize,
    /// Those of them that were not known before.
    pub new: usize,
}
