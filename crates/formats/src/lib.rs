//! Files in and out. A reader checks everything before anything is stored, and names the file,
//! the line and the cause of what it refuses.

mod cells;
mod compressed;
mod datasets;
mod eraser;
mod objections;
mod table;
#[cfg(test)]
mod tests;
pub mod timestamp;
mod vectors;
mod write;

pub use cells::flags::parse as parse_flag;
pub use cells::ids::Ids;
pub use cells::numbers::DecimalMark;
pub use cells::properties::{Notation, Written};
pub use compressed::unzipped;
pub use datasets::{
    Intake, InteractionColumns, ItemColumns, Parts, Preview, Skipped, Source, UserColumns, write_generated,
};
pub use eraser::{EraserFolder, EraserManifest, EraserOrigin, ModuleOrigin, Rule};
pub use objections::ObjectionTable;
pub use table::{Conventions, Opener, RowFilter, TextEncoding};
pub use vectors::{Part, VectorFile, Vectors};
pub use write::{write_atomically, write_together};
