#!/usr/bin/env bash
# Writes the list of FLEURS.
# Usage:   local/prepare_fleurs.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_fleurs.sh --languages=de,nl,sv /data/fleurs fleurs.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus fleurs "$@"
