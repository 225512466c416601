# Needs Rust, a C++ compiler and Python 3. scripts/toolchain.py provides the rest, once.
PYTHON ?= python3
PREFIX ?= $(HOME)/.local
CARGO_TARGET_DIR ?= target

PROVIDE = $(PYTHON) scripts/toolchain.py
# A LIBTORCH that is already set is used as it is.
WITH_LIBTORCH = LIBTORCH="$$($(PROVIDE) libtorch)" && export LIBTORCH &&
WITH_CHECKERS = checkers="$$($(PROVIDE) checkers)" && PATH="$$PATH:$$checkers/bin" &&
WITH_PEERS = peers="$$($(PROVIDE) python)" && unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE &&
# Every target uses the release profile, so the dependencies are compiled once.
CARGO_FLAGS = --release --locked $(if $(QUICK_BUILD),$(UNOPTIMISED))
# These crates are slow to optimise, and the tests spend little time in them.
UNOPTIMISED = $(foreach crate,recuse recuse-formats recuse-service recuse-store,--config profile.release.package.$(crate).opt-level=0)
BINARY = $(CARGO_TARGET_DIR)/release/recuse
# The allocator keeps freed pages, since taking them from the kernel again costs the tests a tenth of their time.
CARGO_TEST = $(WITH_LIBTORCH) OMP_NUM_THREADS=1 MIMALLOC_PURGE_DELAY=-1 $(PYTHON) scripts/with_postgres.py cargo test $(CARGO_FLAGS)
# The unit tests spend their time in libtorch, so optimising them takes longer than it saves. An audit is the exception.
UNIT_PROFILE = $(UNOPTIMISED) $(addprefix --config profile.release.,opt-level=0 codegen-units=16 overflow-checks=true debug-assertions=true) \
	$(foreach crate,core erasure,--config profile.release.package.recuse-$(crate).opt-level=1)
# The binary is linked against libtorch's folder by build.rs. The other crates' tests must be told where it is.
UNIT_RUNNER = --config "target.'cfg(unix)'.runner=['env', 'LD_LIBRARY_PATH=$$LIBTORCH/lib']"
# More than the cores, since many tests wait for a database or a timeout.
export RUST_TEST_THREADS ?= $(shell echo $$(($$(nproc) + 2)))
SELECTION = $(if $(RECUSE_TEST_DATA),--include-ignored --skip longer::) $(ONLY)

.PHONY: run test test-unit test-service test-longer test-release test-outside test-dashboard test-programs build install dist lint openapi bench

run: ## Serve DATA, or generated data without it
	$(WITH_LIBTORCH) cargo run $(CARGO_FLAGS) -- $(if $(DATA),serve --data "$(patsubst ~/%,$(HOME)/%,$(DATA))",demo)

test: test-service test-unit ## Run the tests on SQLite and a throwaway PostgreSQL; those on real data only if RECUSE_TEST_DATA is set

test-unit:
	$(CARGO_TEST) --workspace --lib --features openapi $(UNIT_PROFILE) $(UNIT_RUNNER) -- $(SELECTION)

test-service:
	$(CARGO_TEST) --test service -- $(SELECTION)

test-longer: ## Run the slowest tests
	$(CARGO_TEST) --test service -- --ignored longer:: $(if $(RECUSE_TEST_DATA),,--skip real_data::)

test-release: build test-longer ## Run every longer check; the image's needs root, buildah and debootstrap
	RECUSE_FAULT_STEPS=1000 $(MAKE) test-service ONLY=no_answer_is
	$(WITH_PEERS) "$$peers/bin/python" scripts/check_api.py "$(BINARY)"
	scripts/fuzz.sh files
	scripts/fuzz.sh blobs
	scripts/check_kubernetes.sh
	scripts/check_image.sh

# Its two halves can run side by side. With `build` as a prerequisite, a parallel make would start them last.
test-dashboard: ONLY = tests/outside/dashboard
test-programs: ONLY = --ignore tests/outside/dashboard
test-outside test-dashboard test-programs: ## Run the Python package, the examples, the README's calls, the archive, the dashboard in Chromium, and Prometheus
	$(MAKE) build
	$(WITH_PEERS) OMP_NUM_THREADS=1 RECUSE_BIN="$(abspath $(BINARY))" "$$peers/bin/python" -m pytest $(ONLY)

build: ## Leave target/release/recuse
	$(WITH_LIBTORCH) cargo build $(CARGO_FLAGS)

install: ## Install into PREFIX/bin
	$(WITH_LIBTORCH) cargo install --path . --locked --force --root "$(PREFIX)"

dist: build ## Leave an archive of the binary and the libraries it needs in target/dist
	$(WITH_LIBTORCH) $(PYTHON) scripts/dist.py "$(BINARY)" "$$LIBTORCH" "$(CARGO_TARGET_DIR)/dist"

lint:
	cargo fmt --all --check
	$(WITH_LIBTORCH) cargo clippy $(CARGO_FLAGS) --workspace --all-targets --features openapi -- -D warnings
	$(PYTHON) scripts/check_layers.py
	linters="$$($(PROVIDE) linters)" && "$$linters/ruff" check && "$$linters/ruff" format --check && "$$linters/mypy"
	$(WITH_CHECKERS) cargo deny --locked check licenses bans && kustomize build deploy/kubernetes > /dev/null

openapi: ## Write openapi.yaml from the code
	$(WITH_LIBTORCH) RECUSE_WRITE_OPENAPI=1 cargo test $(CARGO_FLAGS) --lib --features openapi $(UNIT_PROFILE) -- committed_specification

bench: build ## Measure beside implicit and cornac; needs wrk, and DATA as the ML-1M folder
	$(WITH_PEERS) PYTHONPATH=scripts:python/src "$$peers/bin/python" benches/run.py "$(BINARY)" "$(DATA)" $(ONLY)
