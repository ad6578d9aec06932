#!/usr/bin/env bash
# Builds the workbook reader, and writes the script that runs it.
set -euo pipefail
max_memory_bytes=$((192 << 20))
target_directory="${CARGO_TARGET_DIR:-target}"
output_directory="$target_directory/workbook-reader"

cargo rustc --quiet --release --locked --target wasm32-unknown-unknown --package workbook-reader --crate-type cdylib -- \
  -C "link-arg=--max-memory=$max_memory_bytes"
wasm-bindgen --target no-modules --no-typescript --remove-name-section --remove-producers-section --out-dir "$output_directory" \
  "$target_directory/wasm32-unknown-unknown/release/workbook_reader.wasm"
# The wrapper keeps these bindings apart from the app's, which have the same name.
{
  printf 'function createWorkbookBindings() {\n'
  cat "$output_directory/workbook_reader.js"
  printf 'return wasm_bindgen;\n}\n'
} >"$output_directory/script.js"
