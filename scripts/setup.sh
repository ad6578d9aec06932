#!/usr/bin/env bash
# Installs whatever is missing for the named jobs: build, browser, lint, r.
# Tools go under $TOOLS, which the Makefile sets and puts on PATH. System packages go through apt-get.
set -euo pipefail
: "${TOOLS:?run this through make}"

RUST_VERSION=1.100
NODE_VERSION=26
TRUNK_VERSION=0.22.1
BINARYEN_VERSION=132

has_command() { command -v "$1" >/dev/null; }

# Succeeds if the program $1 is installed with version $2 or later.
has_version() {
  hash -r
  has_command "$1" && printf '%s\n' "$2" "$("$1" --version | grep -oE '[0-9]+(\.[0-9]+)*' | head -n 1)" | sort -VC
}

exit_with_error() { echo "setup: $1" >&2; exit 1; }

install_from_conda() {
  local manager subcommand=create
  manager=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  [ -d "$TOOLS/conda/conda-meta" ] && subcommand=install
  "$manager" "$subcommand" --yes --quiet --prefix "$TOOLS/conda" --override-channels --channel conda-forge "$@"
}

install_from_apt() {
  has_command apt-get || return 1
  local sudo_prefix=()
  [ "$(id -u)" = 0 ] || sudo_prefix=(sudo)
  "${sudo_prefix[@]}" apt-get update -qq && "${sudo_prefix[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

install_from_brew() { has_command brew && brew install --quiet "$@"; }

install_from_npm() { has_command npm && npm install --silent --global --prefix "$TOOLS" "$@"; }

install_from_crates() { cargo install --quiet --locked --root "$TOOLS" "$@"; }

has_wasm_target() { has_command rustc && [ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]; }

# Reports all prerequisites that cannot be installed automatically, before any slow step.
check_prerequisites() {
  local missing=()
  has_command cc || install_from_apt gcc libc6-dev || missing+=("a C compiler")
  has_command openssl || install_from_apt openssl || missing+=("openssl")
  has_command xz || install_from_apt xz-utils || install_from_brew xz || install_from_conda xz || missing+=("xz")
  has_version wasm-opt "$BINARYEN_VERSION" || { install_node && install_from_npm "binaryen@$BINARYEN_VERSION"; } ||
    missing+=("wasm-opt from Binaryen $BINARYEN_VERSION or later (or npm, which can fetch it)")
  has_version rustc "$RUST_VERSION" || missing+=("Rust $RUST_VERSION or later (see rustup.rs)")
  [ ${#missing[@]} = 0 ] || exit_with_error "install these first:$(printf '\n  %s' "${missing[@]}")"
}

install_build_tools() {
  check_prerequisites
  has_wasm_target || rustup target add wasm32-unknown-unknown ||
    exit_with_error "install Rust's wasm32-unknown-unknown target (see rustup.rs)"
  hash -r
  # Trunk runs offline, so that it uses these tools and downloads none of its own.
  cargo fetch --locked --quiet
  if ! has_version trunk "$TRUNK_VERSION"; then
    echo "setup: building Trunk $TRUNK_VERSION, which takes a few minutes, once"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 \
      install_from_crates trunk --version "$TRUNK_VERSION" --no-default-features --features rustls --force || exit_with_error "install Trunk $TRUNK_VERSION"
  fi
  local required_version
  required_version=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)
  if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $required_version" ]; then
    echo "setup: building wasm-bindgen $required_version, which takes a few minutes, once"
    CARGO_PROFILE_RELEASE_OPT_LEVEL=1 install_from_crates wasm-bindgen-cli --version "$required_version" --bin wasm-bindgen --force ||
      exit_with_error "install wasm-bindgen-cli $required_version"
  fi
}

install_node() {
  has_version node "$NODE_VERSION" || install_from_conda "nodejs>=$NODE_VERSION" || exit_with_error "install Node.js $NODE_VERSION or later"
}

install_node_modules() {
  install_node
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --silent
}

install_browsers() {
  install_node_modules
  [ -n "${CHROMIUM:-}" ] || has_command chromium || has_command google-chrome || install_from_apt chromium fonts-liberation ||
    exit_with_error "install Chromium, or set CHROMIUM to the path of Chrome"
  [ -n "${FIREFOX:-}" ] || has_command firefox-esr || has_command firefox || install_from_apt firefox-esr ||
    exit_with_error "install Firefox, or set FIREFOX to its path"
}

install_linters() {
  install_node_modules
  has_command shellcheck || install_from_apt shellcheck || install_from_conda shellcheck || exit_with_error "install ShellCheck"
  { has_command ruff && has_command mypy; } || install_from_conda ruff mypy ||
    { python3 -m venv "$TOOLS/python" && "$TOOLS/python/bin/pip" install --quiet ruff mypy; } || exit_with_error "install ruff and mypy"
}

install_r() { has_command Rscript || install_from_apt r-base-core || install_from_conda r-base || exit_with_error "install R"; }

for job in "$@"; do
  case $job in
    build) install_build_tools ;;
    browser) install_browsers ;;
    lint) install_linters ;;
    r) install_r ;;
    *) exit_with_error "unknown job $job" ;;
  esac
done
