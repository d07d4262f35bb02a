PYTHON ?= python3
SKIRRET_PEERS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/skirret/peers
export SKIRRET_PEERS
# Cargo shares out the cores by itself.
unexport MAKEFLAGS MFLAGS

BIN := .venv/bin
CONDA := $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))
# The Cargo profile that is installed in .venv, and the package's extras.
PROFILE ?= quick
EXTRAS = csv,dev,distributed,plot,s3,xrootd
PYTEST_COMMAND = $(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: demo check test test-all test-kernels test-rust lint lint-rust docs bench peers wheel install

demo: EXTRAS = plot
demo: install
	$(BIN)/python examples/dimuon.py -o dimuon.png

# The lints, Rust's tests and the broadest of Python's. `TESTS=tests/test_cache.py` adds to those.
CORE_TESTS := interface frame histogram reading writing snapshot variations joins trees reuse bad_files
check: lint test-rust
	$(PYTEST_COMMAND) $(CORE_TESTS:%=tests/test_%.py) $(TESTS)

test: lint test-rust docs
	$(PYTEST_COMMAND) $(PYTEST)

# Also the whole corpus, a file of 4 GiB, the longest comparisons with ROOT, Spark, and other processors.
test-all: test-kernels
	$(MAKE) test EXTRAS=$(EXTRAS),spark PYTEST="--exhaustive $(PYTEST)"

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

lint: lint-rust install
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- --deny warnings

# The manual as a site, in build/site. A broken link is an error.
docs: install
	$(BIN)/python docs/site_pages.py
	$(BIN)/zensical build --clean --strict

bench: PROFILE = release
bench: peers install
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

# Zig links against glibc 2.28, whatever this system has, so that AlmaLinux 8 and later can install it.
# The system's compiler still builds the codecs: with Zig's, reading ZSTD takes a tenth longer.
wheel: $(BIN)/maturin
	$(BIN)/python -m pip install --quiet ziglang
	$(BIN)/maturin sdist --out dist
	. $(BIN)/activate && env CC_$$(rustc --print host-tuple | tr - _)=$(CC) \
		maturin build --release --locked --zig --compatibility manylinux_2_28 --out dist

install: $(BIN)/maturin
	. $(BIN)/activate && PIP_COMPILE=0 maturin develop --locked --profile $(PROFILE) --extras $(EXTRAS)

$(BIN)/maturin:
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet 'maturin>=1.9.4,<2'
