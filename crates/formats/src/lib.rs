//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

mod amazon;
mod arrays;
mod compressed;
mod eraser;
mod generated;
mod intake;
mod kuaisar;
mod lastfm;
mod movielens;
mod objections;
mod parquet;
mod plain;
mod source;
mod spool;
mod table;
pub mod timestamp;
mod vectors;
mod write;

pub use compressed::unzipped;
pub use eraser::{EraserFolder, EraserManifest, EraserOrigin, ModuleOrigin, Rule};
pub use generated::write_generated;
pub use intake::{Intake, Parts};
pub use objections::{objections_in, read_objections};
pub use source::{Columns, Source};
pub use vectors::{MAX_VALUE, Part, Vectors};
pub use write::{write_atomically, write_together};
