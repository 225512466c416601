//! Erasers as a folder of files, for use outside the service.

mod folder;
mod graph;
mod onnx;

pub use folder::{EraserFolder, EraserManifest, EraserOrigin, ModuleOrigin, Rule};
