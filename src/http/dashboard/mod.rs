//! The dashboard and the API viewer. Both are in the binary, hold no data, and use only the public API.

use std::io::{Cursor, Read};

use axum::Router;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use recuse_core::error::Code;
use utoipa_swagger_ui_vendored::SWAGGER_UI_VENDORED;
use zip::ZipArchive;

use crate::http::wire::extract::Path;
use crate::http::wire::problem::ApiResult;

/// Nothing loads from elsewhere, and no text can become a script. The report and the viewer have inline styles.
const POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!($name))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "index.html",
    "style.css",
    "main.js",
    "api.js",
    "audit.js",
    "audits.js",
    "controls.js",
    "deletions.js",
    "download.js",
    "erasure.js",
    "events.js",
    "exposure.js",
    "ids.js",
    "keys.js",
    "objections.js",
    "preview.js",
    "report.js",
    "request.js",
    "request_form.js",
    "requests.js",
    "rollouts.js",
    "settings.js",
    "state.js",
    "sync.js",
    "text.js",
    "user_data.js",
    "users.js",
    "versions.js",
    "wording.js",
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
        "swagger-ui-bundle.js" | "swagger-ui.css" => viewer_file(name),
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

/// One of Swagger UI's files, out of the archive that it comes in.
fn viewer_file(name: &str) -> Option<Vec<u8>> {
    let mut archive = ZipArchive::new(Cursor::new(SWAGGER_UI_VENDORED)).ok()?;
    let ending = format!("/dist/{name}");
    let index = (0..archive.len())
        .find(|&index| archive.by_index(index).is_ok_and(|file| file.name_raw().ends_with(ending.as_bytes())))?;
    let mut content = Vec::new();
    archive.by_index(index).ok()?.read_to_end(&mut content).ok()?;
    Some(content)
}
