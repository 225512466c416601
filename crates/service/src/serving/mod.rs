//! What is served: one immutable snapshot of the database for each revision.

mod blends;
mod catalogue;
mod conditions;
mod coverage;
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
mod resolve;
mod served;
mod snapshot;
mod trend;
mod user;
mod user_cache;

pub use catalogue::Catalogue;
pub use conditions::{Condition, MAX_CONDITIONS};
pub use drift::Drift;
pub use eraser_export::export_eraser;
pub use erasures::set_of;
pub use export::Export;
pub use filters::{Filters, MAX_EXCLUDED, MAX_ITEMS};
pub use lists::{Embedding, ItemPage, Recommendations};
pub use live::Live;
pub use resolve::Audience;
pub use snapshot::Snapshot;
pub use user::Person;
