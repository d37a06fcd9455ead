#!/usr/bin/env bash
# Writes the list of VoxLingua107, split by video.
# Usage:   local/prepare_voxlingua107.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_voxlingua107.sh --languages=de,nl,sv --hours=10 /data/voxlingua107 vox.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus voxlingua107 "$@"
