//! The libFuzzer program that `scripts/fuzz.sh` builds. `RECUSE_FUZZ` is `files` or `blobs`.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("RECUSE_FUZZ").as_deref() {
    Ok("blobs") => recuse::fuzzing::blobs,
    _ => recuse::fuzzing::files,
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| TARGET(input));
