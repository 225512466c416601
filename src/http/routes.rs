//! Which route needs which key.

use std::sync::Arc;

use axum::{Router, routing};

use super::state::AppState;
use super::{data, erase, items, jobs, models, modules, probes, recommendations, records, requests};

/// A router, and for the test that writes `openapi.yaml`, the same routes' part of the specification.
macro_rules! routes {
    ($router:ident, $specification:ident: $($method:ident $path:literal => $module:ident::$handler:ident,)*) => {
        pub fn $router() -> Router<Arc<AppState>> {
            Router::new()$(.route($path, routing::$method($module::$handler)))*
        }

        #[cfg(test)]
        #[derive(utoipa::OpenApi)]
        #[openapi(paths($($module::$handler),*))]
        pub struct $specification;
    };
}

routes! { open, Open:
    get "/healthz" => probes::healthz,
    get "/readyz" => probes::readyz,
    get "/metrics" => probes::metrics,
    get "/openapi.yaml" => probes::specification,
}

routes! { for_readers, ForReaders:
    get "/v1/users/{id}/recommendations" => recommendations::get_recommendations,
    post "/v1/recommendations" => recommendations::post_recommendations,
    get "/v1/items/{id}/similar" => recommendations::get_similar,
    post "/v1/interactions" => data::add_interactions,
}

routes! { for_admins, ForAdmins:
    post "/v1/erase" => erase::erase_vectors,
    get "/v1/users/{id}/embedding" => recommendations::get_embedding,
    post "/v1/unlearning-requests" => requests::file_request,
    get "/v1/unlearning-requests" => requests::list_requests,
    get "/v1/unlearning-requests/{id}" => requests::get_request,
    delete "/v1/unlearning-requests/{id}" => requests::withdraw_request,
    delete "/v1/unlearning-requests/{id}/users/{user}" => requests::remove_user,
    get "/v1/modules" => modules::list_modules,
    post "/v1/modules" => modules::train_module,
    get "/v1/modules/{version}" => modules::get_module,
    post "/v1/modules/{version}/activate" => modules::activate_module,
    get "/v1/models" => models::list_models,
    post "/v1/models" => models::train_model,
    get "/v1/models/{version}" => models::get_model,
    delete "/v1/models/{version}" => models::delete_model,
    get "/v1/models/{version}/comparison/{other}" => models::compare_models,
    post "/v1/models/{version}/activate" => models::activate_model,
    get "/v1/jobs/{id}" => jobs::get_job,
    put "/v1/users/{id}/attributes" => data::set_labels,
    delete "/v1/users/{id}" => data::delete_user,
    delete "/v1/users/{id}/interactions/{item}" => data::delete_interaction,
    get "/v1/items/{id}" => items::get_item,
    put "/v1/items/{id}" => items::put_item,
    get "/v1/attributes" => records::list_attributes,
    get "/v1/events" => records::list_events,
    get "/v1/report" => records::get_report,
}
