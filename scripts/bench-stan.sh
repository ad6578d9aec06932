#!/usr/bin/env bash
# Installs CmdStan from conda-forge, compiles the Stan models, and runs benches/stan. An argument selects benchmarks by name.
set -euo pipefail
: "${TOOLS:?run this through make}"
prefix="$TOOLS/cmdstan"
manager=$(command -v micromamba || command -v mamba || command -v conda) || { echo "bench-stan: install micromamba" >&2; exit 1; }
export CMDSTAN="$prefix/bin/cmdstan" STAN_DIRECTORY="$TOOLS/stan-models"

[ -d "$CMDSTAN" ] || "$manager" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge cmdstan
mkdir -p "$STAN_DIRECTORY"
cp -p benches/stan/*.stan "$STAN_DIRECTORY"
"$manager" run --prefix "$prefix" make --silent --directory "$CMDSTAN" STANCFLAGS=--O1 "$STAN_DIRECTORY"/{one_compartment,sigmoid_emax}
cargo bench --locked --bench stan -- "$@"
