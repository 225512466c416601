//! What is served: one immutable snapshot of the database for each revision.
//!
//! `live` keeps the current `snapshot`, and `advance` makes the next from it. A snapshot holds a `served_model`, the
//! `catalogue` with its `facets` and `trend`, the `coverage` and the `erasures`. An answer goes from `resolve` (who asks) by
//! `served` (their erased vector) and `item_side` (the scores) to a `draft` under the caller's `filters`. `lists` and
//! `pages` take those steps.

mod advance;
mod blends;
mod catalogue;
mod cells;
mod conditions;
mod coverage;
mod draft;
mod drift;
mod eraser_export;
mod erasures;
mod explanation;
mod export;
mod facets;
mod filters;
mod item_side;
mod lists;
mod live;
mod model_loader;
mod new_index;
mod new_items;
mod pages;
mod resolve;
mod served;
mod served_model;
mod snapshot;
mod trend;
mod user;
mod user_cache;

pub use catalogue::Catalogue;
pub use conditions::{Condition, MAX_CONDITIONS};
pub use draft::ItemPage;
pub use drift::Drift;
pub use eraser_export::export_eraser;
pub use erasures::set_of;
pub use export::Export;
pub use filters::{Filters, MAX_EXCLUDED, MAX_ITEMS, MAX_PINNED};
pub use lists::{Embedding, Recommendations};
pub use live::Live;
pub use pages::{FilledRow, Page, Row, RowKind};
pub use resolve::Audience;
pub use snapshot::Snapshot;
pub use user::Person;
