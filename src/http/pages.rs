//! The dashboard and the API viewer. Both are in the binary, hold no data, and use only the public API.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use recuse_core::error::Code;
use utoipa_swagger_ui::Config;

use super::extract::Path;
use super::problem::ApiResult;

/// Nothing loads from elsewhere, and no text can become a script. The report and the viewer have inline styles.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("dashboard/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "main.js",
    "api.js",
    "audit.js",
    "controls.js",
    "erasure.js",
    "events.js",
    "ids.js",
    "keys.js",
    "objections.js",
    "report.js",
    "request.js",
    "request_form.js",
    "requests.js",
    "state.js",
    "text.js",
    "users.js",
    "versions.js",
    "docs.html",
    "docs.js",
    "vendor/hooks.js",
    "vendor/preact.js",
    "vendor/preact.LICENSE",
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    Router::new()
        .route("/", get(|| async { file("index.html") }))
        .route("/docs", get(|| async { file("docs.html") }))
        .route("/assets/{*name}", get(|Path(name): Path<String>| async move { file(&name) }))
}

fn file(name: &str) -> ApiResult<Response> {
    let content = match name {
        "swagger-ui-bundle.js" | "swagger-ui.css" => {
            let found = utoipa_swagger_ui::serve(name, Arc::new(Config::default())).ok().flatten();
            found.map(|file| file.bytes.to_vec())
        }
        _ => FILES.iter().find(|(known, _)| *known == name).map(|(_, text)| text.as_bytes().to_vec()),
    };
    let kind = match name.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("LICENSE") => "text/plain; charset=utf-8",
        _ => "text/html; charset=utf-8",
    };
    let content = content.ok_or_else(|| Code::NotFound.because("there is no such file"))?;
    Ok(([(header::CONTENT_TYPE, kind), (header::CONTENT_SECURITY_POLICY, POLICY)], content).into_response())
}
