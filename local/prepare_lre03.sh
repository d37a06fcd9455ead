#!/usr/bin/env bash
# Writes the list of the test segments of NIST LRE 2003.
# Usage:   local/prepare_lre03.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_lre03.sh /data/LDC2006S31 lre03.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus lre03 "$@"
