//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::error::{Code, Error};

pub const PROBLEM_JSON: &str = "application/problem+json";

/// An RFC 9457 problem document.
#[derive(Serialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`; `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    error: Error,
}

fn status(code: Code) -> StatusCode {
    use Code::*;
    match code {
        InvalidJson | InvalidParameter => StatusCode::BAD_REQUEST,
        Unauthorized => StatusCode::UNAUTHORIZED,
        Forbidden => StatusCode::FORBIDDEN,
        NotFound | NoVector => StatusCode::NOT_FOUND,
        MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        NoModel | ErasurePending | ModuleConflict | ModelInUse | WrongModel | WrongScope | TooManyAttributes
        | LimitNotMet | TrainingFailed | Cancelled => StatusCode::CONFLICT,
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

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let (code, status) = (self.code, status(self.code));
        if status.is_server_error() {
            tracing::error!(error = %self);
        }
        let title = status.canonical_reason().unwrap_or_default();
        let problem = Problem { r#type: "about:blank", title, status: status.as_u16(), error: self };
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
