#!/usr/bin/env bash
# Fuzzes the file readers or the blob parsers with libFuzzer: scripts/fuzz.sh files|blobs [SECONDS]
#
# Only the workspace is instrumented, with the generic code of the parsers that it uses. That needs no
# nightly compiler, and no second build of the dependencies.
set -euo pipefail

# Cargo calls this script again, as the wrapper of each compilation in the workspace.
if [ -n "${RECUSE_FUZZ_WRAPPER:-}" ]; then
  [[ "$*" == *"--crate-name build_script_"* ]] && exec "$@"
  exec "$@" -Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares -Coverflow-checks=on -Copt-level=1
fi

cd "$(dirname "$0")/.."
target="${1:?name the target: files or blobs}"
built="${CARGO_TARGET_DIR:-target}"
corpus="$built/fuzz/$target"
LIBTORCH="$(python3 scripts/toolchain.py libtorch)"
export LIBTORCH
RECUSE_FUZZ_WRAPPER=1 RUSTC_WORKSPACE_WRAPPER="$PWD/scripts/fuzz.sh" \
  cargo build --release --locked --features fuzzing --example fuzz
"$(python3 scripts/toolchain.py python)/bin/python" tests/fuzz/seeds.py "$target" "$corpus"
RECUSE_FUZZ="$target" exec "$built/release/examples/fuzz" "$corpus" -max_total_time="${2:-600}" \
  -timeout=25 -rss_limit_mb=3000 -artifact_prefix="$corpus-" -print_final_stats=1 -verbosity=0
