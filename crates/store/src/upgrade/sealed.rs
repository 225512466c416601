//! Reads the settings that earlier releases stored. The log seals their text, so they cannot be converted in place.

use recuse_core::erasure::ModuleConfig;
use recuse_core::error::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, corrupt};

/// Params that `pau` once took. `lambda` is still one of `pau-paper`.
const RETIRED_FROM_PAU: [&str; 4] = ["kernel_weight", "list_weight", "lambda", "flood"];
/// What format 1 filled in for `pau`. A refit is to get today's defaults in their place.
const PAU_DEFAULTS_OF_FORMAT_1: [(&str, f64); 2] = [("steps", 100.0), ("learning_rate", 0.01)];

/// Reads a JSON column that may have a `method` and `params`.
pub fn without_retired_params<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Result<T> {
    up_to_date(row.json(column)?, column)
}

/// Reads a module's `recipe`.
pub fn module_config(row: &AnyRow) -> Result<ModuleConfig> {
    let mut recipe: Value = row.json("recipe")?;
    let is_pau = is_pau(&recipe);
    if let Some(params) = recipe["params"].as_object_mut().filter(|params| !params.contains_key("decoys")) {
        let is_default = |name: &str, value: &Value| {
            PAU_DEFAULTS_OF_FORMAT_1.iter().any(|&(old, default)| old == name && value.as_f64() == Some(default))
        };
        params.retain(|name, value| !(is_pau && is_default(name, value)));
        params.insert("decoys".into(), 0.into());
    }
    up_to_date(recipe, "recipe")
}

fn is_pau(settings: &Value) -> bool {
    settings["method"].is_null() || settings["method"] == "pau"
}

fn up_to_date<T: DeserializeOwned>(mut settings: Value, column: &str) -> Result<T> {
    if is_pau(&settings)
        && let Some(params) = settings.get_mut("params").and_then(Value::as_object_mut)
    {
        params.retain(|name, _| !RETIRED_FROM_PAU.contains(&name.as_str()));
    }
    serde_json::from_value(settings).map_err(|cause| corrupt(column, cause))
}
