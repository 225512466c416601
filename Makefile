# Needs Rust, a C++ compiler and Python 3. scripts/toolchain.py provides the rest, once.
PYTHON ?= python3
PREFIX ?= $(HOME)/.local
CARGO_TARGET_DIR ?= target

PROVIDE = $(PYTHON) scripts/toolchain.py
# A LIBTORCH that is already set is used as it is.
WITH_LIBTORCH = LIBTORCH="$$($(PROVIDE) libtorch)" && export LIBTORCH &&
WITH_CHECKERS = checkers="$$($(PROVIDE) checkers)" && PATH="$$PATH:$$checkers/bin" &&
WITH_PEERS = peers="$$($(PROVIDE) python)" && unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE &&
CARGO_TEST = $(WITH_LIBTORCH) OMP_NUM_THREADS=1 $(PYTHON) scripts/with_postgres.py cargo test --locked $(CARGO_FLAGS)
SELECTION = $(if $(RECUSE_TEST_DATA),--include-ignored) $(ONLY)

.PHONY: run test test-outside build install lint openapi bench

run: ## Serve DATA, or generated data without it
	$(WITH_LIBTORCH) cargo run --release --locked -- $(if $(DATA),serve --data "$(patsubst ~/%,$(HOME)/%,$(DATA))",demo)

test: ## Run the tests on SQLite and a throwaway PostgreSQL; those on real data only if RECUSE_TEST_DATA is set
	@# The unit tests spend their time in libtorch, so optimising them takes longer than it saves.
	$(CARGO_TEST) --lib --config profile.dev.package.recuse.opt-level=0 -- $(SELECTION)
	$(CARGO_TEST) --test service -- $(SELECTION)

test-outside: ## Run the examples, the README's calls, the dashboard in Chromium, and Prometheus
	$(WITH_LIBTORCH) cargo test --locked $(CARGO_FLAGS) --test service --no-run
	$(WITH_PEERS) RECUSE_BIN="$(CARGO_TARGET_DIR)/debug/recuse" "$$peers/bin/python" -m pytest $(ONLY)

build: ## Leave target/release/recuse
	$(WITH_LIBTORCH) cargo build --release --locked

install: ## Install into PREFIX/bin
	$(WITH_LIBTORCH) cargo install --path . --locked --force --root "$(PREFIX)"

lint:
	cargo fmt --check
	$(WITH_LIBTORCH) cargo clippy --locked --all-targets -- -D warnings
	linters="$$($(PROVIDE) linters)" && "$$linters/ruff" check && "$$linters/ruff" format --check && "$$linters/mypy"
	$(WITH_CHECKERS) cargo deny --locked check licenses bans && kustomize build deploy/kubernetes > /dev/null

openapi: ## Write openapi.yaml from the code
	$(WITH_LIBTORCH) specification="$$(cargo run --quiet --locked -- openapi)" && printf '%s\n' "$$specification" > openapi.yaml

bench: build ## Measure beside implicit and cornac; needs wrk, and DATA as the ML-1M folder
	$(WITH_PEERS) PYTHONPATH=scripts "$$peers/bin/python" benches/run.py "$(CARGO_TARGET_DIR)/release/recuse" "$(DATA)" $(ONLY)
