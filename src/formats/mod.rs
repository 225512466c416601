//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

pub mod blob;
mod chart;
mod generated;
mod kuaisar;
mod lastfm;
mod movielens;
mod plain;
mod sheet;
mod source;
mod table;
mod timestamp;

pub use chart::{Axis, Chart, Marks};
pub use generated::write_generated;
pub use sheet::{Record, Sheet, text as sheet_text, write_whole};
pub use source::Source;
