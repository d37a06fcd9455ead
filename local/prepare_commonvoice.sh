#!/usr/bin/env bash
# Writes the list of Common Voice.
# Usage:   local/prepare_commonvoice.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_commonvoice.sh --languages=de,nl,sv --hours=10 /data/cv-corpus-17.0 cv.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus commonvoice "$@"
