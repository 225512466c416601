//! The options that every list of items takes, in a query or in a body.

use std::collections::HashSet;

use recuse_core::dataset::ItemId;
use recuse_core::dataset::ItemKey;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use recuse_core::ranking::Strength;
use serde::Deserialize;

use crate::http::auth::caller::Caller;
use crate::http::wire;
use crate::http::wire::extract::Count;
use recuse_service::serving::{Catalogue, Filters, MAX_ITEMS};

const DEFAULT_K: usize = 10;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ListQuery {
    /// How many items.
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 10000, default = 10))]
    k: Option<Count<MAX_ITEMS>>,
    /// Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
    #[cfg_attr(feature = "openapi", param(minimum = 0, maximum = 9999))]
    offset: Option<u32>,
    /// The `next_cursor` of the page before.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    cursor: Option<wire::ListCursor>,
    /// Leaves these items out. Repeat it, or separate the ids by commas.
    exclude: Option<Vec<String>>,
    /// Lists only these items. Repeat it, or separate the ids by commas.
    allow: Option<Vec<String>>,
    /// Lists only items in one of these categories, in any letter case. Repeat it for several.
    category: Option<Vec<String>>,
    /// Also lists what the user has seen, and for a covered user, their decoys.
    include_seen: Option<bool>,
    /// Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
    #[cfg_attr(feature = "openapi", param(value_type = Option<f64>, minimum = 0, maximum = 1))]
    calibrate: Option<Strength>,
    /// Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
    explain: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ExplainQuery {
    /// The same as `explain` in the body.
    pub explain: Option<bool>,
}

/// The same options as in the query of `GET /v1/users/{id}/recommendations`, with whom the lists are for.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"users": ["1", "2"], "k": 5, "exclude": ["3"]}))))]
pub struct ListBody {
    /// One list for each, in this order. Send this, `history` or `vector`.
    #[cfg_attr(feature = "openapi", schema(min_items = 1, max_items = 10_000))]
    pub users: Option<Vec<UserId>>,
    /// The items of a session, oldest first, which are made into a vector. Unknown ones are ignored.
    #[cfg_attr(feature = "openapi", schema(max_items = 100_000))]
    pub history: Option<Vec<ItemId>>,
    /// A vector that your own copy of the active model made. It needs the role `erase` or `admin`.
    pub vector: Option<wire::Vector>,
    /// With `vector`: the model that made it.
    pub model_version: Option<i64>,
    /// With `history` or `vector`: whose it is, so that the requests that list them apply, and their seen items are left out.
    pub user_id: Option<UserId>,
    #[cfg_attr(feature = "openapi", schema(minimum = 1, maximum = 10000))]
    k: Option<u32>,
    #[cfg_attr(feature = "openapi", schema(maximum = 9999))]
    offset: Option<u32>,
    #[cfg_attr(feature = "openapi", schema(value_type = Option<String>))]
    cursor: Option<wire::ListCursor>,
    exclude: Option<Vec<ItemId>>,
    /// An empty list allows nothing.
    allow: Option<Vec<ItemId>>,
    category: Option<Categories>,
    include_seen: Option<bool>,
    calibrate: Option<Strength>,
    explain: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "expected a category's name or a list of them")]
enum Categories {
    One(String),
    Any(Vec<String>),
}

/// Ids that the catalogue lacks name nothing that could be listed.
pub fn keys(catalogue: &Catalogue, ids: &[ItemId]) -> Vec<ItemKey> {
    ids.iter().filter_map(|id| catalogue.item_key(id.as_str())).collect()
}

fn lowered(names: &[String]) -> HashSet<String> {
    names.iter().map(|name| name.trim().to_lowercase()).collect()
}

/// The options of a list that would show a caller more than its top.
struct Reach {
    k: Option<usize>,
    /// The name of one that probes for single items, if any was sent.
    probe: Option<&'static str>,
}

impl Reach {
    fn new(k: Option<usize>, [allow, exclude, include_seen, calibrate]: [bool; 4]) -> Self {
        let probes = [("allow", allow), ("exclude", exclude), ("include_seen", include_seen), ("calibrate", calibrate)];
        Self { k, probe: probes.into_iter().find_map(|(name, is_sent)| is_sent.then_some(name)) }
    }

    fn limit(self, filters: Filters, caller: &Caller) -> Result<Filters> {
        let Some(max_depth) = caller.max_depth.map(|depth| depth as usize) else { return Ok(filters) };
        let passed = filters.offset + filters.shown.len();
        let k = self.k.unwrap_or(DEFAULT_K.min(max_depth.saturating_sub(passed)).max(1));
        let closed = match self.probe {
            Some(name) => format!("`{name}`"),
            None if passed + k > max_depth => "going deeper".into(),
            None => return Ok(Filters { k, max_depth: Some(max_depth), ..filters }),
        };
        Err(Code::Forbidden
            .because(format!("this key sees only the top {max_depth} of a list, so {closed} is closed to it")))
    }
}

impl ListQuery {
    pub fn into_filters(self, catalogue: &Catalogue, caller: &Caller) -> Result<Filters> {
        let reach = Reach::new(
            self.k.map(|k| k.0),
            [self.allow.is_some(), self.exclude.is_some(), self.include_seen == Some(true), self.calibrate.is_some()],
        );
        // An id may hold a comma itself.
        let keys = |values: &[String]| -> Vec<ItemKey> {
            let parts = |value: &str| value.split(',').filter_map(|id| catalogue.item_key(id)).collect();
            values
                .iter()
                .flat_map(|value| catalogue.item_key(value).map_or_else(|| parts(value), |key| vec![key]))
                .collect()
        };
        let filters = Filters {
            k: self.k.map_or(DEFAULT_K, |k| k.0),
            offset: self.offset.unwrap_or(0) as usize,
            shown: self.cursor.unwrap_or_default().0,
            exclude: self.exclude.as_deref().map(keys).unwrap_or_default(),
            allow: self.allow.map(|values| keys(&values).into_iter().collect()),
            categories: self.category.as_deref().map(lowered),
            include_seen: self.include_seen.unwrap_or(false),
            explain: self.explain.unwrap_or(false),
            calibrate: self.calibrate,
            max_depth: None,
        };
        reach.limit(filters.validated(Code::InvalidParameter)?, caller)
    }
}

impl ListBody {
    pub fn filters(&self, catalogue: &Catalogue, caller: &Caller) -> Result<Filters> {
        let excludes = self.exclude.as_ref().is_some_and(|ids| !ids.is_empty());
        let reach = Reach::new(
            self.k.map(|k| k as usize),
            [self.allow.is_some(), excludes, self.include_seen == Some(true), self.calibrate.is_some()],
        );
        let filters = Filters {
            k: self.k.map_or(DEFAULT_K, |k| k as usize),
            offset: self.offset.unwrap_or(0) as usize,
            shown: self.cursor.clone().unwrap_or_default().0,
            exclude: keys(catalogue, self.exclude.as_deref().unwrap_or_default()),
            allow: self.allow.as_ref().map(|ids| keys(catalogue, ids).into_iter().collect()),
            categories: self.category.as_ref().map(|names| match names {
                Categories::One(name) => lowered(std::slice::from_ref(name)),
                Categories::Any(names) => lowered(names),
            }),
            include_seen: self.include_seen.unwrap_or(false),
            explain: self.explain.unwrap_or(false),
            calibrate: self.calibrate,
            max_depth: None,
        };
        reach.limit(filters.validated(Code::InvalidField)?, caller)
    }
}
