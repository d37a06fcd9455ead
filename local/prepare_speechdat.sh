#!/usr/bin/env bash
# Writes the list of SpeechDat II, and its lexicons in IPA.
# Usage:   local/prepare_speechdat.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_speechdat.sh --lexicon-dir=lexicon /data/FIXED1{DE,EN,IT,NL} fixed.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus speechdat "$@"
