//! The options that every list of items takes, in a query or in a body.

use std::num::NonZeroU32;

use recuse_core::dataset::{AttributeName, ItemId, ItemKey, UserId};
use recuse_core::error::{Code, Result};
use recuse_core::ranking::Strength;
use recuse_service::serving::{Catalogue, Condition, Filters, MAX_CONDITIONS, MAX_EXCLUDED, MAX_ITEMS, MAX_PINNED};
use serde::Deserialize;

use crate::http::auth::caller::{Caller, Permission, closed_by_depth};
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::Count;

const DEFAULT_K: usize = 10;
pub const MAX_USERS: usize = 10_000;
const MAX_SESSION_ITEMS: usize = 100_000;
const MAX_DAYS: usize = u32::MAX as usize;
const MAX_ALLOWED: usize = 1_000_000;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ExplainQuery {
    /// The same as `explain` in the body.
    pub explain: Option<bool>,
}

/// Item ids, as a query or a body has them.
trait Ids {
    fn keys(&self, catalogue: &Catalogue) -> Vec<ItemKey>;
}

/// The length of a URL bounds them.
#[derive(Deserialize)]
#[serde(transparent)]
struct InQuery<const MAX: usize>(Vec<String>);
type InBody<const MAX: usize> = AtMost<ItemId, MAX>;

impl<const MAX: usize> Ids for InQuery<MAX> {
    /// Commas part the ids, unless an id holds them itself.
    fn keys(&self, catalogue: &Catalogue) -> Vec<ItemKey> {
        let parts = |value: &str| value.split(',').filter_map(|id| catalogue.item_key(id)).collect();
        self.0
            .iter()
            .flat_map(|value| catalogue.item_key(value).map_or_else(|| parts(value), |key| vec![key]))
            .collect()
    }
}

impl<const MAX: usize> Ids for InBody<MAX> {
    fn keys(&self, catalogue: &Catalogue) -> Vec<ItemKey> {
        keys(catalogue, self)
    }
}

/// Declares a query or a body that has a list's options after its own fields. serde cannot flatten those into it and
/// still name the field at fault, or refuse an unknown one.
macro_rules! with_list_options {
    (query $($declaration:tt)*) => {
        with_list_options!(@ param, InQuery, Vec<String>, String, InvalidParameter, $($declaration)*);
    };
    (body $($declaration:tt)*) => {
        with_list_options!(@ schema, InBody, OneOrMore, wire::Moment, InvalidField, $($declaration)*);
    };
    (
        @ $described:ident, $ids:ident, $texts:ty, $moment:ty, $refusal:ident,
        $(#[$attribute:meta])* pub struct $name:ident { $($own_fields:tt)* }
    ) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        pub struct $name {
            $($own_fields)*
            /// How many items.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<u32>, minimum = 1, maximum = 10000, default = 10))]
            k: Option<Count<MAX_ITEMS>>,
            /// Skips this many. If anything changes between two pages they can overlap, which `cursor` prevents.
            #[cfg_attr(feature = "openapi", $described(minimum = 0, maximum = 9999))]
            offset: Option<u32>,
            /// The `next_cursor` of the page before.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<String>))]
            cursor: Option<wire::ListCursor>,
            /// Leaves these items out. In a query, repeat it, or separate the ids by commas.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<Vec<ItemId>>))]
            exclude: Option<$ids<MAX_EXCLUDED>>,
            /// Lists only these items. An empty list allows nothing.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<Vec<ItemId>>))]
            allow: Option<$ids<MAX_ALLOWED>>,
            /// Lists only items in one of these categories, in any letter case, or below one in a path such as `Clothing > Hats`.
            category: Option<$texts>,
            /// Conditions on the items, such as `in_stock=true`, `size=S,M`, `released<=now` or `category!=Horror`. All must hold.
            #[serde(rename = "where")]
            conditions: Option<$texts>,
            /// Puts these items first, in this order, if they pass the other filters.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<Vec<ItemId>>, max_items = 100))]
            pin: Option<$ids<MAX_PINNED>>,
            /// At most this many items of one category, over all the pages of the list. Pinned items count, and always stay.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<u32>, minimum = 1))]
            max_per_category: Option<NonZeroU32>,
            /// The popular list counts only the day of the newest interaction, and this many before it.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<u32>, minimum = 1))]
            days: Option<Count<MAX_DAYS>>,
            /// The time of the visit: `now`, an RFC 3339 time or a Unix time. The list then blends in the trend, as suits a return
            /// or a session. Without it, the list continues the last visit. It tells when that was, so it is closed to the role `read`.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<$moment>, example = "now"))]
            at: Option<wire::VisitTime>,
            /// Also lists what the user has seen. For the role `read`, lists always do.
            include_seen: Option<bool>,
            /// Re-ranks the best 100 towards the popularity of the user's own items; for a covered user, of everyone's.
            #[cfg_attr(feature = "openapi", $described(value_type = Option<f64>, minimum = 0, maximum = 1))]
            calibrate: Option<Strength>,
            /// Adds `because` to each item. It shows the user's history, so it needs the role `admin`.
            explain: Option<bool>,
        }

        impl $name {
            pub fn filters(&self, catalogue: &Catalogue, caller: &Caller) -> Result<Filters> {
                let [categories, terms] = [&self.category, &self.conditions].map(|texts| texts.as_ref().map(<$texts>::as_slice));
                let filters = Filters {
                    k: self.k.map_or(DEFAULT_K, |k| k.0),
                    offset: self.offset.unwrap_or(0) as usize,
                    shown: self.cursor.clone().unwrap_or_default().0,
                    exclude: self.exclude.as_ref().map(|ids| ids.keys(catalogue)).unwrap_or_default(),
                    allow: self.allow.as_ref().map(|ids| ids.keys(catalogue).into_iter().collect()),
                    conditions: conditions(catalogue, categories, terms, Code::$refusal)?,
                    pin: self.pin.as_ref().map(|ids| ids.keys(catalogue)).unwrap_or_default(),
                    max_per_category: self.max_per_category,
                    days: self.days.map(|days| days.0 as u32),
                    at: self.at.map(|time| time.0),
                    include_seen: self.include_seen.unwrap_or(false),
                    explain: self.explain.unwrap_or(false),
                    calibrate: self.calibrate,
                    ..Filters::default()
                };
                limit(filters.validated(Code::$refusal)?, self.k.is_some(), caller)
            }
        }
    };
}

with_list_options! {
    query
    #[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct ListQuery {
        /// On the popular and the similar list: leaves out what this user has seen or disliked. For the role `read`, and a key
        /// with `max_depth`, it leaves nothing out.
        #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
        pub user_id: Option<UserId>,
        /// An attribute: the list as it would be if its current module covered this user too. It needs the role `admin`.
        #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
        pub preview: Option<AttributeName>,
    }
}

with_list_options! {
    body
    /// The options of a list, with whom the lists are for.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(examples(json!({"users": ["1", "2"], "k": 5, "exclude": ["3"]}))))]
    pub struct ListBody {
        /// One list for each, in this order. Send this, `history` or `vector`.
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<UserId>>, min_items = 1, max_items = 10_000))]
        pub users: Option<AtMost<UserId, MAX_USERS>>,
        /// The items of a session, oldest first, which are made into a vector. Unknown ones are ignored.
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<ItemId>>, max_items = 100_000))]
        pub history: Option<AtMost<ItemId, MAX_SESSION_ITEMS>>,
        /// A vector that your own copy of the active model made. It needs the role `erase` or `admin`.
        pub vector: Option<wire::Vector>,
        /// With `vector`: the model that made it.
        pub model_version: Option<i64>,
        /// With `history` or `vector`: whose it is, so that the requests that list them apply, and their seen items are left out.
        pub user_id: Option<UserId>,
    }
}

with_list_options! {
    body
    /// One row of a page, with the options of any list.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    pub struct RowBody {
        /// It comes back with the row.
        pub name: Option<String>,
        pub kind: RowKindName,
        /// For the kind `similar`: the item that the row is like.
        pub item_id: Option<ItemId>,
    }
}

/// `for_you` is the user's list, and `trending` a newcomer's. `similar` has the items most like `item_id`. `because` is
/// like one of the user's newest liked items, and each further such row like the one before that.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = RowKind))]
#[serde(rename_all = "snake_case")]
pub enum RowKindName {
    ForYou,
    Trending,
    Similar,
    Because,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged, expecting = "expected a string or a list of them")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl OneOrMore {
    fn as_slice(&self) -> &[String] {
        match self {
            Self::One(text) => std::slice::from_ref(text),
            Self::More(texts) => texts,
        }
    }
}

/// Ids that the catalogue lacks name nothing that could be listed.
pub fn keys(catalogue: &Catalogue, ids: &[ItemId]) -> Vec<ItemKey> {
    ids.iter().filter_map(|id| catalogue.item_key(id.as_str())).collect()
}

/// Those of the options `category` and `where`. A fault is refused with `code`.
fn conditions(
    catalogue: &Catalogue,
    categories: Option<&[String]>,
    terms: Option<&[String]>,
    code: Code,
) -> Result<Vec<Condition>> {
    let terms = terms.unwrap_or_default();
    if terms.len() > MAX_CONDITIONS {
        return Err(code.because(format!("where: at most {MAX_CONDITIONS} conditions")));
    }
    let parsed = terms.iter().map(|term| {
        Condition::parse(catalogue.facets(), term).map_err(|cause| code.because(format!("where: {cause}")))
    });
    let mut conditions = parsed.collect::<Result<Vec<_>>>()?;
    let in_category = categories.map(|names| Condition::in_any_category(catalogue.facets(), names));
    conditions.extend(in_category.transpose().map_err(|cause| code.because(format!("category: {cause}")))?);
    Condition::put_strictest_first(&mut conditions, catalogue.items().len());
    Ok(conditions)
}

/// Holds `filters` to what the caller's key may see. `is_k_given` is false if `k` is only the default.
fn limit(filters: Filters, is_k_given: bool, caller: &Caller) -> Result<Filters> {
    if filters.calibrate.is_some() {
        caller.require(Permission::Histories, "`calibrate`")?;
    }
    if filters.at.is_some() {
        caller.require(Permission::Histories, "`at`")?;
    }
    let filters = Filters { hides_history: !caller.may(Permission::Histories), ..filters };
    let Some(max_depth) = caller.grant.max_depth else { return Ok(filters) };

    let passed = filters.offset + filters.shown.len();
    let room = (max_depth as usize).saturating_sub(passed);
    let k = if is_k_given { filters.k } else { filters.k.min(room).max(1) };
    let ways_down = [
        ("`allow`", filters.allow.is_some()),
        ("filtering by `category` or `where`", !filters.conditions.is_empty()),
        ("`pin`", !filters.pin.is_empty()),
        ("`max_per_category`", filters.max_per_category.is_some()),
        ("`days`", filters.days.is_some()),
        ("`include_seen`", filters.include_seen),
        ("going deeper", k > room),
    ];
    match ways_down.into_iter().find(|&(_, is_taken)| is_taken) {
        Some((way, _)) => Err(closed_by_depth(max_depth, way)),
        None => Ok(Filters { k, max_depth: Some(max_depth as usize), ..filters }),
    }
}
