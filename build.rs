//! Records where libtorch is, so that the binary runs without `LD_LIBRARY_PATH`, and which version it is.

use std::path::Path;

/// Where `make dist` puts the libraries, seen from the binary.
const BUNDLED_LIBRARIES: &str = "$ORIGIN/../lib/recuse";

fn main() {
    println!("cargo:rerun-if-env-changed=LIBTORCH");
    println!("cargo:rustc-link-arg=-Wl,-rpath,{BUNDLED_LIBRARIES}");
    let libraries = std::env::var_os("LIBTORCH").map(|prefix| Path::new(&prefix).join("lib"));
    if let Some(libraries) = &libraries {
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", libraries.display());
        // No symbol of it is used, so the linker would drop the library that registers the CUDA device.
        if libraries.join("libtorch_cuda.so").exists() {
            println!("cargo:rustc-link-arg=-Wl,--no-as-needed,-ltorch_cuda,--as-needed");
        }
    }
    let version = libraries.and_then(|libraries| version(libraries.parent()?));
    println!("cargo:rustc-env=RECUSE_LIBTORCH_VERSION={}", version.as_deref().unwrap_or("of unknown version"));
}

fn version(prefix: &Path) -> Option<String> {
    let headers = ["torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"];
    let text: String =
        headers.iter().filter_map(|name| std::fs::read_to_string(prefix.join("include").join(name)).ok()).collect();
    let part = |name| {
        text.lines().find_map(|line| Some(line.strip_prefix("#define TORCH_VERSION_")?.strip_prefix(name)?.trim()))
    };
    Some(format!("{}.{}.{}", part("MAJOR")?, part("MINOR")?, part("PATCH")?))
}
