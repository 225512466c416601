//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

mod amazon;
mod arrays;
pub mod blob;
mod chart;
mod generated;
mod kuaisar;
mod lastfm;
mod movielens;
mod packed;
mod parquet;
mod plain;
mod sheet;
mod source;
mod table;
pub mod timestamp;
mod vectors;
mod write;

pub use chart::{Axis, Chart, Marks};
pub use generated::write_generated;
pub use packed::unzipped;
pub use sheet::{Record, Sheet, text as sheet_text};
pub use source::{Columns, Source};
pub use vectors::{Part, Vectors};
pub use write::{write_together, write_whole};
