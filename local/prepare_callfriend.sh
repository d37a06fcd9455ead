#!/usr/bin/env bash
# Writes the list of CallFriend, a speaker a channel.
# Usage:   local/prepare_callfriend.sh [OPTIONS] FOLDER... LIST      (--help lists the options)
# Example: local/prepare_callfriend.sh --small-set /data/LDC96S{46..60} callfriend.tsv
set -euo pipefail
# shellcheck source=path.sh
. "$(dirname -- "${BASH_SOURCE[0]}")/../path.sh"
exec pylid prepare-corpus callfriend "$@"
