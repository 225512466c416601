//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

pub mod blob;
mod generated;
mod movielens;
mod plain;
mod source;
mod table;
mod timestamp;

pub use generated::write_generated;
pub use source::Source;
