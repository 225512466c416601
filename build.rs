//! Records where libtorch is, so that the binary runs without `LD_LIBRARY_PATH`.

fn main() {
    println!("cargo:rerun-if-env-changed=LIBTORCH");
    // `sqlx::migrate!` embeds this folder, and cargo does not watch it by itself.
    println!("cargo:rerun-if-changed=migrations");
    if let Some(prefix) = std::env::var_os("LIBTORCH") {
        let libraries = std::path::Path::new(&prefix).join("lib");
        println!("cargo:rustc-link-arg=-Wl,-rpath,{}", libraries.display());
    }
}
