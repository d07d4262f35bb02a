PYTHON ?= python3
SKIRRET_PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skirret/peers
export SKIRRET_PEERS
# Cargo shares out the cores by itself.
unexport MAKEFLAGS MFLAGS

BIN := .venv/bin
SOURCES := pyproject.toml Cargo.toml Cargo.lock $(shell find crates -name '*.rs' -o -name Cargo.toml)
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

.PHONY: demo test test-all test-kernels test-rust lint lint-rust bench peers wheel

demo: .venv/plot.installed
	$(BIN)/python examples/dimuon.py -o dimuon.png

test: lint test-rust
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile $(PYTEST)

# Also the whole corpus, a file of 4 GiB, the longest comparisons with ROOT, Spark, and other processors.
test-all: PYTEST += --exhaustive
test-all: .venv/spark.installed test-kernels
	$(MAKE) test PYTEST="$(PYTEST)"

# The kernels for AVX2 and for NEON, whatever x86-64 this is. On Debian it needs the packages
# qemu-user and gcc-aarch64-linux-gnu.
KERNEL_TESTS := cargo test --locked $(foreach crate,column codec expr histogram,-p skirret-$(crate))
test-kernels:
	CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_RUNNER='qemu-x86_64 -cpu Haswell' $(KERNEL_TESTS)
	rustup target add aarch64-unknown-linux-gnu
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='qemu-aarch64 -L /usr/aarch64-linux-gnu' \
		$(KERNEL_TESTS) --target aarch64-unknown-linux-gnu

test-rust: lint-rust
	cargo test --locked --workspace

lint: lint-rust .venv/dev.installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings

bench: peers .venv/dev.installed
	$(BIN)/python -m benchmarks $(BENCH)

# ROOT, MinIO and XRootD, which the tests and the benchmark compare with.
peers:
	@test -e "$(SKIRRET_PEERS)/.complete" || { \
		test -n "$(CONDA)" || { echo "make peers needs micromamba, mamba or conda" >&2; exit 1; }; \
		"$(CONDA)" create --yes --quiet --prefix "$(SKIRRET_PEERS)" \
			--override-channels --channel conda-forge \
			'root_base>=6.40' cxx-compiler minio-server xrootd \
		&& touch "$(SKIRRET_PEERS)/.complete"; }
	@echo "The peers are in $(SKIRRET_PEERS)"

# The wheel is for every Linux whose glibc suffices.
wheel: $(BIN)/python
	$(BIN)/python -m pip install --quiet 'maturin>=1.9.4,<2'
	$(BIN)/maturin sdist --out dist
	$(BIN)/maturin build --release --locked --out dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

# An optimised build, as users get it, with one of the package's extras.
.venv/%.installed: $(SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
