export TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/borrowing-lab/tools
export PATH := $(TOOLS)/bin:$(TOOLS)/conda/bin:$(PATH):$(TOOLS)/python/bin
# Keeps this machine's paths out of the page's panic messages.
REMAP := $$(printf -- '--remap-path-prefix=%s= ' $(or $(CARGO_HOME),$(HOME)/.cargo)/registry/src/*)
# Every supported browser has SIMD, which speeds up the convolutions.
WASM_FLAGS := CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUSTFLAGS="$(REMAP) -C target-feature=+simd128"
TRUNK := $(WASM_FLAGS) trunk
SETUP := bash scripts/setup.sh
# Stops the page from growing unnoticed. It includes the workbook reader.
MAX_PAGE_BYTES := 1360000
FUZZ_SECONDS ?= 60

# `env` makes the PATH above apply, which some versions of make skip for plain commands.
.PHONY: serve dist size test lint bench bench-jags bench-stan bench-numpyro fuzz

serve:
	@$(SETUP) build
	$(TRUNK) serve --offline

dist:
	@$(SETUP) build
	mkdir -p dist
	$(TRUNK) build --offline --release --locked --dist dist/site
	cp dist/site/index.html dist/borrowing-lab.html

size: dist
	@bytes=$$(gzip -c dist/borrowing-lab.html | wc -c); echo "dist/borrowing-lab.html: $$bytes bytes gzipped"; \
	test $$bytes -le $(MAX_PAGE_BYTES) || { echo "that is over the limit of $(MAX_PAGE_BYTES)"; exit 1; }

test: dist
	@$(SETUP) browser r
	env cargo test --locked
	npm test

lint:
	@$(SETUP) build lint
	env cargo fmt --check && cargo fmt --check --manifest-path fuzz/Cargo.toml
	env cargo clippy --locked --all-targets -- -D warnings
	env cargo clippy --locked --target wasm32-unknown-unknown --features web -- -D warnings
	env cargo clippy --locked --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
	npm run --silent lint
	env shellcheck scripts/*.sh .ci/run
	env ruff check benches && ruff format --check benches && mypy --strict --ignore-missing-imports benches

bench: dist
	@$(SETUP) browser
	env cargo bench --locked --bench models --bench random_links
	node benches/page.mjs

# Needs R with rjags.
bench-jags:
	env cargo bench --locked --bench jags

# Needs micromamba, mamba or conda.
bench-stan:
	bash scripts/bench-stan.sh

bench-numpyro:
	python3 -m venv "$(TOOLS)/numpyro" && "$(TOOLS)/numpyro/bin/pip" install --quiet numpyro
	"$(TOOLS)/numpyro/bin/python" benches/against_numpyro.py

# New inputs go to the first directory. The lessons and the fixtures are the seeds.
fuzz:
	command -v cargo-fuzz >/dev/null || cargo install --locked --root "$(TOOLS)" cargo-fuzz
	for target in number link table lesson submission; do \
		mkdir -p fuzz/corpus/$$target && cargo fuzz run --sanitizer none $$target fuzz/corpus/$$target content tests/fixtures -- \
			-max_total_time=$(FUZZ_SECONDS) -max_len=1500 -dict=fuzz/words.dict || exit 1; \
	done
