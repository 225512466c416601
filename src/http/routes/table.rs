//! Which route has which handler, and needs which permission.

use std::sync::Arc;

use axum::{Router, routing};

use super::{
    audits, erase, evidence, interactions, items, jobs, keys, labels, merges, models, modules, objections, pages,
    people, probes, recommendations, requests, rollouts, settings,
};
use crate::http::auth::caller::Permission;
use crate::http::server::state::AppState;

/// The routers, and for the test that writes `openapi.yaml`, the same routes' parts of the specification.
macro_rules! routes {
    ($($permission:expr => { $($method:ident $path:literal => $module:ident::$handler:ident,)* })*) => {
        /// Those without a permission need no key.
        pub fn routers() -> Vec<(Option<Permission>, Router<Arc<AppState>>)> {
            vec![$(($permission, Router::new()$(.route($path, routing::$method($module::$handler)))*)),*]
        }

        #[cfg(all(test, feature = "openapi"))]
        pub fn specifications() -> Vec<(Option<Permission>, utoipa::openapi::OpenApi)> {
            vec![$({
                #[derive(utoipa::OpenApi)]
                #[openapi(paths($($module::$handler),*))]
                struct Part;
                ($permission, <Part as utoipa::OpenApi>::openapi())
            }),*]
        }
    };
}

routes! {
    None => {
        get "/healthz" => probes::healthz,
        get "/readyz" => probes::readyz,
        get "/metrics" => probes::metrics,
        get "/openapi.yaml" => probes::specification,
    }
    Some(Permission::Identity) => {
        get "/v1/caller" => keys::get_caller,
    }
    Some(Permission::Lists) => {
        get "/v1/users/{id}/recommendations" => recommendations::get_recommendations,
        post "/v1/recommendations" => recommendations::post_recommendations,
        post "/v1/pages" => pages::post_page,
        get "/v1/popular" => recommendations::get_popular,
        get "/v1/items/{id}/similar" => recommendations::get_similar,
    }
    Some(Permission::Interactions) => {
        post "/v1/interactions" => interactions::add_interactions,
        post "/v1/users/{id}/merge" => merges::merge_visitor,
    }
    Some(Permission::Feeds) => {
        get "/v1/items" => items::list_items,
        post "/v1/items" => items::put_items,
        get "/v1/items/{id}" => items::get_item,
        put "/v1/items/{id}" => items::put_item,
        post "/v1/users" => labels::put_users,
    }
    Some(Permission::Labels) => {
        put "/v1/users/{id}/attributes" => labels::set_labels,
    }
    Some(Permission::Vectors) => {
        post "/v1/erase" => erase::erase_vectors,
    }
    Some(Permission::Embeddings) => {
        get "/v1/users/{id}/embedding" => recommendations::get_embedding,
    }
    Some(Permission::Objections) => {
        post "/v1/unlearning-requests" => requests::file_request,
        delete "/v1/unlearning-requests/{id}" => requests::withdraw_request,
        delete "/v1/unlearning-requests/{id}/users/{user}" => requests::remove_user,
        put "/v1/objections/{source}" => objections::sync_objections,
        put "/v1/users/{id}/profiling" => objections::put_profiling,
        post "/v1/user-lookups" => objections::look_up_users,
        post "/v1/audits" => audits::start_audit,
    }
    Some(Permission::Corrections) => {
        delete "/v1/users/{id}" => people::delete_user,
        delete "/v1/users/{id}/ids/{other}" => merges::undo_merge,
        delete "/v1/deletions/{receipt}/models" => people::delete_models,
        delete "/v1/users/{id}/interactions/{item}" => interactions::delete_interaction,
    }
    Some(Permission::Disclosure) => {
        post "/v1/users/{id}/disclosure" => people::disclose,
    }
    Some(Permission::Evidence) => {
        get "/v1/users/{id}" => people::get_user,
        get "/v1/deletions" => people::list_deletions,
        get "/v1/deletions/{receipt}" => people::get_deletion,
        get "/v1/objections" => objections::list_sources,
        get "/v1/unlearning-requests" => requests::list_requests,
        get "/v1/unlearning-requests/{id}" => requests::get_request,
        get "/v1/unlearning-requests/{id}/users" => requests::list_users,
        get "/v1/users/{id}/profiling" => objections::get_profiling,
        get "/v1/modules" => modules::list_modules,
        get "/v1/modules/{version}" => modules::get_module,
        get "/v1/models" => models::list_models,
        get "/v1/models/{version}" => models::get_model,
        get "/v1/models/{version}/comparison/{other}" => models::compare_models,
        get "/v1/rollouts" => rollouts::list_rollouts,
        get "/v1/rollouts/{id}" => rollouts::get_rollout,
        get "/v1/jobs" => jobs::list_jobs,
        get "/v1/jobs/{id}" => jobs::get_job,
        get "/v1/attributes" => evidence::list_attributes,
        get "/v1/events" => evidence::list_events,
        get "/v1/audits" => audits::list_audits,
        get "/v1/report" => evidence::get_report,
        get "/v1/settings" => settings::get_settings,
    }
    Some(Permission::Everything) => {
        post "/v1/modules" => modules::train_module,
        post "/v1/modules/{version}/activate" => modules::activate_module,
        post "/v1/models" => models::train_model,
        delete "/v1/models/{version}" => models::delete_model,
        post "/v1/models/{version}/activate" => models::activate_model,
        post "/v1/rollouts" => rollouts::start_rollout,
        delete "/v1/rollouts/{id}" => rollouts::end_rollout,
        post "/v1/tallies" => interactions::publish_tally,
        put "/v1/settings" => settings::put_settings,
        get "/v1/keys" => keys::list_keys,
        post "/v1/keys" => keys::create_key,
        delete "/v1/keys/{name}" => keys::revoke_key,
    }
}
