# Needs Rust, a C++ compiler and Python 3. scripts/toolchain.py provides the rest, once.
PYTHON ?= python3
PREFIX ?= $(HOME)/.local

# A LIBTORCH that is already set is used as it is.
WITH_LIBTORCH = LIBTORCH="$$($(PYTHON) scripts/toolchain.py libtorch)" && export LIBTORCH &&

.PHONY: run test build install lint openapi

run: ## Serve DATA, or generated data without it
	$(WITH_LIBTORCH) cargo run --release --locked -- $(if $(DATA),serve --data "$(patsubst ~/%,$(HOME)/%,$(DATA))",demo)

test: ## Run the tests on SQLite and a throwaway PostgreSQL; those on real data only if RECUSE_TEST_DATA is set
	$(WITH_LIBTORCH) OMP_NUM_THREADS=1 $(PYTHON) scripts/with_postgres.py \
		cargo test --locked -- $(if $(RECUSE_TEST_DATA),--include-ignored) $(ONLY)

build: ## Leave target/release/recuse
	$(WITH_LIBTORCH) cargo build --release --locked

install: ## Install into PREFIX/bin
	$(WITH_LIBTORCH) cargo install --path . --locked --force --root "$(PREFIX)"

lint:
	cargo fmt --check
	$(WITH_LIBTORCH) cargo clippy --locked --all-targets -- -D warnings
	linters="$$($(PYTHON) scripts/toolchain.py linters)" && \
		"$$linters/ruff" check . && "$$linters/ruff" format --check scripts && "$$linters/mypy" --strict scripts

openapi: ## Write openapi.yaml from the code
	$(WITH_LIBTORCH) specification="$$(cargo run --quiet --locked -- openapi)" && printf '%s\n' "$$specification" > openapi.yaml
