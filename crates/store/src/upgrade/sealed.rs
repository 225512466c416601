//! Reads the settings and audits that earlier releases stored. The log seals their text, so they cannot be converted in place.

use recuse_core::audit::Audit;
use recuse_core::erasure::ModuleConfig;
use recuse_core::error::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, corrupt};

/// Params that `pau` once took. `lambda` is still one of `pau-paper`.
const RETIRED_FROM_PAU: [&str; 5] = ["kernel_weight", "list_weight", "linear_weight", "lambda", "flood"];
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
    if let Some(params) = recipe["params"]
        .as_object_mut()
        .filter(|params| params.contains_key("kernel_weight") && !params.contains_key("decoys"))
    {
        let is_default = |name: &str, value: &Value| {
            PAU_DEFAULTS_OF_FORMAT_1.iter().any(|&(old, default)| old == name && value.as_f64() == Some(default))
        };
        params.retain(|name, value| !(is_pau && is_default(name, value)));
    }
    up_to_date(recipe, "recipe")
}

/// Reads the column `audit`.
pub fn stored_audit(row: &AnyRow) -> Result<Option<Audit>> {
    let Some(stored) = row.maybe_json::<Value>("audit")? else { return Ok(None) };
    let had_decoys = stored["decoys_per_seen_item"].as_f64().is_some_and(|decoys| decoys > 0.0);
    let mut audit: Audit = serde_json::from_value(stored).map_err(|cause| corrupt("audit", cause))?;
    if had_decoys {
        audit.warnings.push(
            "its lists were measured with items withheld, which no longer happens, so their figures are too low".into(),
        );
    }
    Ok(Some(audit))
}

fn is_pau(settings: &Value) -> bool {
    settings["method"].is_null() || settings["method"] == "pau"
}

fn up_to_date<T: DeserializeOwned>(mut settings: Value, column: &str) -> Result<T> {
    let retired: &[&str] = if is_pau(&settings) { &RETIRED_FROM_PAU } else { &[] };
    if let Some(params) = settings.get_mut("params").and_then(Value::as_object_mut) {
        params.retain(|name, _| name != "decoys" && !retired.contains(&name.as_str()));
    }
    serde_json::from_value(settings).map_err(|cause| corrupt(column, cause))
}
