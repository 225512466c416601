//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use recuse_core::error::{Code, Error, Result};
use serde::Serialize;

pub const PROBLEM_JSON: &str = "application/problem+json";

/// An RFC 9457 problem document.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Problem {
    /// Always `about:blank`; `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    error: Error,
}

fn status(code: Code) -> StatusCode {
    use recuse_core::error::Code::*;
    match code {
        InvalidJson | InvalidParameter => StatusCode::BAD_REQUEST,
        Unauthorized => StatusCode::UNAUTHORIZED,
        Forbidden => StatusCode::FORBIDDEN,
        NotFound | NoVector => StatusCode::NOT_FOUND,
        MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        NoModel | ErasurePending | ProfilingDisabled | WouldRemoveMost | SourceChanged | UnknownIds | NameTaken
        | ModuleConflict | ModelInUse | WrongModel | WrongScope | TooManyAttributes | LimitNotMet | TrainingFailed
        | RolloutUnderWay | AlreadyMerged | TooManyIds | UserDeleted | Cancelled => StatusCode::CONFLICT,
        RequestTimeout => StatusCode::REQUEST_TIMEOUT,
        Overloaded => StatusCode::TOO_MANY_REQUESTS,
        PayloadTooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        UnsupportedMediaType => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        InvalidField | InvalidFile | UnknownAttribute | TooFewLabels | NeedsBins | TooFewInteractions
        | IdempotencyMismatch => StatusCode::UNPROCESSABLE_ENTITY,
        Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Corrupt | Unavailable => StatusCode::SERVICE_UNAVAILABLE,
    }
}

/// An error on its way to a client.
pub struct ApiError(pub Error);

pub type ApiResult<T> = Result<T, ApiError>;

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let code = self.0.code;
        let status = status(self.0.code);
        if status.is_server_error() {
            tracing::error!(error = %self.0);
        }
        let title = status.canonical_reason().unwrap_or_default();
        let problem = Problem { r#type: "about:blank", title, status: status.as_u16(), error: self.0 };
        let mut response = (status, [(header::CONTENT_TYPE, PROBLEM_JSON)], Json(problem)).into_response();
        let extra = match code {
            Code::Unauthorized => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            Code::Unavailable | Code::Overloaded => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => None,
        };
        response.headers_mut().extend(extra);
        response
    }
}
