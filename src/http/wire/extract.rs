//! Extractors whose refusals are problem documents that name the field at fault.

use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use chrono::{DateTime, Utc};
use recuse_core::error::{Code, Error, Result};
use recuse_formats::timestamp;
use recuse_service::data::Edit;
use recuse_store::{Period, Window};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::problem::{ApiError, ApiResult};

const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_KEY_BYTES: usize = 255;
const MAX_QUOTED_CHARS: usize = 500;
const DEFAULT_PAGE_SIZE: i64 = 100;
const BODY_TIMEOUT: Duration = Duration::from_secs(60);

fn located<E: std::fmt::Display>(error: &serde_path_to_error::Error<E>) -> String {
    let text = match error.path().to_string().as_str() {
        "." | "?" => error.inner().to_string(),
        path => format!("{path}: {}", error.inner()),
    };
    // serde quotes the value, which may be megabytes long.
    text.chars().take(MAX_QUOTED_CHARS).collect()
}

pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, _: &S) -> ApiResult<Self> {
        Ok(Self(parse_json(&json_bytes_of(request, MAX_BODY_BYTES).await?)?))
    }
}

pub fn has_type(request: &Request, wanted: &str) -> bool {
    let content_type = request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    content_type
        .and_then(|text| text.split(';').next())
        .is_some_and(|essence| essence.trim().eq_ignore_ascii_case(wanted))
}

/// That of the `Content-Type`, if it names one.
pub fn charset(request: &Request) -> Option<&str> {
    let parameters =
        request.headers().get(header::CONTENT_TYPE)?.to_str().ok()?.split(';').filter_map(|part| part.split_once('='));
    parameters
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("charset"))
        .map(|(_, value)| value.trim().trim_matches('"'))
        .next()
}

pub async fn bytes_of(mut request: Request, max_bytes: usize) -> Result<Bytes> {
    DefaultBodyLimit::max(max_bytes).apply(&mut request);
    let late = |_| Code::RequestTimeout.because(format!("the body did not arrive within {BODY_TIMEOUT:?}"));
    let arrived = tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await.map_err(late)?;
    arrived.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => Code::PayloadTooLarge.because(format!("a body has at most {max_bytes} bytes")),
        _ => Code::InvalidJson.because(rejection.body_text()),
    })
}

pub async fn json_bytes_of(request: Request, max_bytes: usize) -> Result<Bytes> {
    if !has_type(&request, "application/json") {
        return Err(Code::UnsupportedMediaType.because("send the body with `Content-Type: application/json`"));
    }
    bytes_of(request, max_bytes).await
}

pub fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // serde would also fill a struct from an array, by position.
    let is_object = bytes.trim_ascii_start().starts_with(b"{");
    let parsed = is_object.then(|| serde_json::from_slice(bytes).ok()).flatten();
    parsed.ok_or_else(|| fault_in::<T>(bytes, is_object))
}

/// Reads a refused body again, since keeping track of the fields would slow every good one down.
fn fault_in<T: DeserializeOwned>(bytes: &[u8], is_object: bool) -> Error {
    if let Err(cause) = serde_json::from_slice::<IgnoredAny>(bytes) {
        let not_finite = ["NaN", "Infinity"].iter().any(|word| String::from_utf8_lossy(bytes).contains(word));
        let hint = if not_finite { "; a number that is not finite, such as NaN, is not allowed" } else { "" };
        return Code::InvalidJson.because(format!("the body is not valid JSON: {cause}{hint}"));
    }
    match serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_slice(bytes)) {
        Err(error) if is_object => Code::InvalidField.because(located(&error)),
        _ => Code::InvalidField.because("the body must be a JSON object"),
    }
}

pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> ApiResult<Self> {
        let pairs = form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        let parsed = serde_path_to_error::deserialize(serde_html_form::Deserializer::new(pairs));
        parsed.map(Self).map_err(|error| Code::InvalidParameter.because(located(&error)).into())
    }
}

/// For a route without parameters: `DELETE ..?user=2` must not quietly withdraw the whole request.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoParameters {}

pub struct Path<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> ApiResult<Self> {
        let found = axum::extract::Path::from_request_parts(parts, state).await;
        found.map(|path| Self(path.0)).map_err(|rejection| Code::InvalidParameter.because(rejection.body_text()).into())
    }
}

/// A whole number from 1 to `MAX`.
#[derive(Clone, Copy, Debug)]
pub struct Count<const MAX: usize>(pub usize);

impl<'de, const MAX: usize> Deserialize<'de> for Count<MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let count = usize::deserialize(deserializer).ok().filter(|count| (1..=MAX).contains(count));
        count.map(Self).ok_or_else(|| serde::de::Error::custom(format!("expected a whole number from 1 to {MAX}")))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cursor(i64);

impl TryFrom<String> for Cursor {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map(Self).map_err(|_| format!("expected the `next_cursor` of the page before, not {text:?}"))
    }
}

/// A query parameter that is a date, which is its first moment in UTC, or a time.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Time(DateTime<Utc>);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let time = timestamp::parse(&text).and_then(DateTime::from_timestamp_micros);
        time.map(Self).ok_or_else(|| format!("expected a date or a time such as 2024-01-31T09:30:00Z, not {text:?}"))
    }
}

pub fn period(since: Option<Time>, until: Option<Time>) -> Period {
    Period { since: since.map(|time| time.0), until: until.map(|time| time.0) }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct Paging {
    /// Start at the newest, and go back.
    pub newest_first: Option<bool>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    pub cursor: Option<Cursor>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100, example = 10))]
    pub limit: Option<Count<1000>>,
}

pub fn window(cursor: Option<Cursor>, limit: Option<Count<1000>>, newest_first: Option<bool>) -> Window {
    let cursor = cursor.map(|cursor| cursor.0);
    let limit = limit.map_or(DEFAULT_PAGE_SIZE, |limit| limit.0 as i64);
    Window { cursor, limit, newest_first: newest_first.unwrap_or(false) }
}

/// For a field that may be left out but not be null.
pub fn not_null<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// For a field that null clears.
pub fn set_or_clear<'de, D: Deserializer<'de>, T: Deserialize<'de>>(deserializer: D) -> Result<Edit<T>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map_or(Edit::Clear, Edit::Set))
}

pub fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>> {
    let invalid =
        || Code::InvalidParameter.because(format!("Idempotency-Key: expected 1 to {MAX_KEY_BYTES} ASCII characters"));
    let Some(value) = headers.get("idempotency-key") else { return Ok(None) };
    value.to_str().ok().filter(|key| (1..=MAX_KEY_BYTES).contains(&key.len())).map(Some).ok_or_else(invalid)
}
