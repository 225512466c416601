//! Which route needs which key, and the specification that follows from that.

use std::sync::Arc;

use axum::http::header;
use axum::response::IntoResponse;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::state::AppState;
use super::{data, jobs, models, modules, openapi, probes, recommendations, records, requests};

type Routes = OpenApiRouter<Arc<AppState>>;

pub fn open() -> Routes {
    Routes::new()
        .routes(routes!(probes::healthz))
        .routes(routes!(probes::readyz))
        .routes(routes!(probes::metrics))
        .routes(routes!(specification))
}

pub fn for_readers() -> Routes {
    Routes::new()
        .routes(routes!(recommendations::get_recommendations))
        .routes(routes!(recommendations::post_recommendations))
        .routes(routes!(recommendations::get_similar))
        .routes(routes!(data::add_interactions))
}

pub fn for_admins() -> Routes {
    Routes::new()
        .routes(routes!(recommendations::get_embedding))
        .routes(routes!(requests::file_request, requests::list_requests))
        .routes(routes!(requests::get_request, requests::withdraw_request))
        .routes(routes!(requests::remove_user))
        .routes(routes!(modules::list_modules, modules::train_module))
        .routes(routes!(modules::get_module))
        .routes(routes!(modules::activate_module))
        .routes(routes!(models::list_models, models::train_model))
        .routes(routes!(models::get_model, models::delete_model))
        .routes(routes!(models::compare_models))
        .routes(routes!(models::activate_model))
        .routes(routes!(jobs::get_job))
        .routes(routes!(data::set_labels))
        .routes(routes!(data::delete_user))
        .routes(routes!(data::get_item, data::put_item))
        .routes(routes!(records::list_attributes))
        .routes(routes!(records::list_events))
        .routes(routes!(records::get_report))
}

/// As YAML.
pub fn openapi_document() -> String {
    let mut whole = openapi::outline();
    for (routes, keys) in
        [(open(), &[][..]), (for_readers(), &["admin_key", "read_key"]), (for_admins(), &["admin_key"])]
    {
        let mut part = routes.into_openapi();
        openapi::describe(&mut part, keys);
        whole.merge(part);
    }
    openapi::add_calls(&mut whole);
    whole.to_yaml().expect("the document is plain data")
}

/// Get this specification
#[utoipa::path(get, path = "/openapi.yaml", tag = "operations",
    responses((status = OK, description = "OpenAPI 3.1", body = String, content_type = "application/yaml")))]
async fn specification() -> impl IntoResponse {
    static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(openapi_document);
    ([(header::CONTENT_TYPE, "application/yaml")], TEXT.as_str())
}
