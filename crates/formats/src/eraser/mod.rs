//! Erasers as a folder of files, for use outside the service.
//!
//! `graph` turns an eraser into operators, `onnx` writes those as a file, and `folder` adds the manifest.

mod folder;
mod graph;
mod onnx;

pub use folder::{EraserFolder, EraserManifest, EraserOrigin, ModuleOrigin, Rule};
