//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

mod amazon;
mod arrays;
mod cells;
mod compressed;
mod eraser;
mod folders;
mod generated;
mod intake;
mod interactions;
mod items;
mod kuaisar;
mod lastfm;
mod movielens;
mod objections;
mod preview;
mod source;
mod spool;
mod table;
#[cfg(test)]
mod tests;
mod time_column;
pub mod timestamp;
mod users;
mod vector_table;
mod vectors;
mod write;

pub use cells::ids::usual_spelling;
pub use cells::numbers::DecimalMark;
pub use compressed::unzipped;
pub use eraser::{EraserFolder, EraserManifest, EraserOrigin, ModuleOrigin, Rule};
pub use generated::write_generated;
pub use intake::{Intake, Parts, Skipped};
pub use interactions::RowFilter;
pub use objections::{objections_in, read_objections};
pub use preview::Preview;
pub use source::{InteractionColumns, ItemColumns, Source, UserColumns};
pub use table::{Conventions, Opener, TextEncoding};
pub use vectors::{MAX_VALUE, Part, VectorFile, Vectors};
pub use write::{write_atomically, write_together};
