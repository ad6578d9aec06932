#!/usr/bin/env bash
# Trunk's post-build hook. Inlines the wasm and its JavaScript into Trunk's page, and adds a Content Security Policy.
set -euo pipefail
site="$TRUNK_STAGING_DIR"
page="$site/index.html"
script="$site/script.js"
app="$site/borrowing-lab_bg.wasm"
workbook_reader="${CARGO_TARGET_DIR:-target}/workbook-reader"
unpack="${CARGO_TARGET_DIR:-target}/wasm32-unknown-unknown/release/unpack.wasm"

cargo rustc --quiet --release --locked --target wasm32-unknown-unknown --features web --bin unpack -- -C strip=symbols -C opt-level=3

bash scripts/workbook-reader.sh

# Browsers strip carriage returns before hashing an inline script.
{ cat "$site/borrowing-lab.js"; printf '\n;'; cat "$workbook_reader/script.js" web/{embedded,worker,workbook,loader}.js; } | tr -d '\r' >"$script"
hash=$(openssl dgst -sha256 -binary "$script" | openssl base64 -A)
policy="default-src 'none'; script-src 'sha256-$hash' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; img-src data:; worker-src blob:"
policy="<meta http-equiv=\"Content-Security-Policy\" content=\"$policy; base-uri 'none'; form-action 'none'\">"
lzma_options=preset=9e,pb=0,lc=4,nice=128,dict=4MiB
# A development build needs Trunk's reload script, and is too large to compress slowly.
if [ "$TRUNK_PROFILE" = debug ]; then
  policy='' lzma_options=preset=0
fi

# Base64 compresses poorly under a server's gzip, so each wasm module is compressed first.
# Browsers parse an attribute in half the time of a script element's text.
embed_module() {
  printf '<template id="%s" data-length="%d" data-bytes="' "$1" "$(($(wc -c <"$2")))"
  xz --format=lzma --lzma1="$lzma_options" --stdout "$2" | openssl base64 -A
  printf '"></template>'
}

{
  sed -e "s|<title>|$policy<title>|" -e 's|</body>||' -e 's|</html>||' "$page"
  printf '<template id="unpack" data-bytes="'
  gzip -9 -n -c "$unpack" | openssl base64 -A
  printf '"></template>'
  embed_module app "$app"
  embed_module workbook-reader "$workbook_reader/workbook_reader_bg.wasm"
  printf '<script type="module" id="loader">'
  cat "$script"
  printf '</script></body></html>\n'
} >"$page.packed"
mv "$page.packed" "$page"
rm "$script" "$app" "$site/borrowing-lab.js"
